package dev.resilience.observe;

import dev.resilience.core.Kind;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.settings.Values;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Always UP: a service that is giving way is doing its job, and a restart would only add to the trouble. */
public final class GuardHealth implements HealthIndicator {
    private final Registry registry;
    private final Supplier<Map<String, Object>> sharing;

    public GuardHealth(Registry registry, Supplier<Map<String, Object>> sharing) {
        this.sharing = sharing;
        this.registry = registry;
    }

    @Override
    public Health health() {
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
        return Health.up()
                .withDetail(
                        "level", Values.format(registry.switches().settings().level()))
                .withDetail(
                        "readOnly", Values.format(registry.switches().settings().readOnly()))
                .withDetail("featuresOff", off)
                .withDetail("circuitBreakers", breakers)
                .withDetails(sharing.get())
                .build();
    }
}
