package dev.resilience.observe;

import dev.resilience.core.Kind;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.settings.Values;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Always UP: a service that is giving way is doing its job, and a restart would only add to the trouble. */
final class GuardHealth {
    private final Registry registry;
    private final Supplier<Map<String, Object>> sharing;

    GuardHealth(Registry registry, Supplier<Map<String, Object>> sharing) {
        this.sharing = sharing;
        this.registry = registry;
    }

    Map<String, Object> details() {
        Map<String, Object> breakers = new LinkedHashMap<>();
        List<String> off = new ArrayList<>();
        registry.policies().forEach(policy -> {
            if (policy.kind() == Kind.CIRCUIT_BREAKER) {
                Map<String, Object> state = policy.state();
                Object openKeys = state.getOrDefault("openKeys", 0L);
                breakers.put(
                        policy.name(),
                        state.get("state") + (openKeys.equals(0L) ? "" : ", open for " + openKeys + " keys"));
            } else if (policy.kind() == Kind.FEATURE
                    && "off".equals(policy.state().get("state"))) {
                off.add(policy.name());
            }
        });
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("level", Values.format(registry.switches().settings().level()));
        details.put("readOnly", Values.format(registry.switches().settings().readOnly()));
        details.put("featuresOff", off);
        details.put("circuitBreakers", breakers);
        details.putAll(sharing.get());
        return details;
    }
}
