package dev.resilience.internal.observe;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * The health details. The status is always UP: a degraded service is working as designed, and a restart would make
 * things worse.
 */
final class GuardHealth {
    private final Engine engine;
    private final Supplier<Map<String, Object>> redisHealth;

    GuardHealth(Engine engine, Supplier<Map<String, Object>> redisHealth) {
        this.redisHealth = redisHealth;
        this.engine = engine;
    }

    Map<String, Object> details() {
        Map<String, Object> breakers = new LinkedHashMap<>();
        List<String> off = new ArrayList<>();
        engine.guards().forEach(guard -> {
            if (guard.kind().is(Kind.CIRCUIT_BREAKER)) {
                Map<String, Object> state = guard.state();
                Object openKeys = state.getOrDefault("openKeys", 0L);
                breakers.put(
                        guard.name(),
                        state.get("state") + (openKeys.equals(0L) ? "" : ", open for " + openKeys + " keys"));
            } else if (guard.kind().is(Kind.FEATURE)
                    && "off".equals(guard.state().get("state"))) {
                off.add(guard.name());
            }
        });
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("level", engine.switches().text("level"));
        details.put("readOnly", engine.switches().text("read-only"));
        details.put("featuresOff", off);
        details.put("circuitBreakers", breakers);
        details.putAll(redisHealth.get());
        return details;
    }
}
