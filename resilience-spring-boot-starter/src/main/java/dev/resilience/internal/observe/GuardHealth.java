package dev.resilience.internal.observe;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Always UP: a service that is giving way is doing its job, and a restart would only add to the trouble. */
final class GuardHealth {
    private final Engine engine;
    private final Supplier<Map<String, Object>> sharing;

    GuardHealth(Engine engine, Supplier<Map<String, Object>> sharing) {
        this.sharing = sharing;
        this.engine = engine;
    }

    Map<String, Object> details() {
        Map<String, Object> breakers = new LinkedHashMap<>();
        List<String> off = new ArrayList<>();
        engine.guards().forEach(policy -> {
            if (policy.kind().is(Kind.CIRCUIT_BREAKER)) {
                Map<String, Object> state = policy.state();
                Object openKeys = state.getOrDefault("openKeys", 0L);
                breakers.put(
                        policy.name(),
                        state.get("state") + (openKeys.equals(0L) ? "" : ", open for " + openKeys + " keys"));
            } else if (policy.kind().is(Kind.FEATURE)
                    && "off".equals(policy.state().get("state"))) {
                off.add(policy.name());
            }
        });
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("level", engine.switches().text("level"));
        details.put("readOnly", engine.switches().text("read-only"));
        details.put("featuresOff", off);
        details.put("circuitBreakers", breakers);
        details.putAll(sharing.get());
        return details;
    }
}
