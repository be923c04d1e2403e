package dev.resilience.aop;

import dev.resilience.core.degradation.FeatureSettings;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.ExceptionRules;
import dev.resilience.core.internal.Plan;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.settings.GuardSettings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One guard, compiled for one method: the settings as that method sees them, and the policies that apply it. */
record BoundGuard(Declaration declaration, GuardSettings settings, List<Policy.Placed> policies) {
    static Plan plan(Engine engine, List<BoundGuard> guards) {
        return new Plan(
                engine,
                guards.stream().flatMap(guard -> guard.policies.stream()).toList(),
                ExceptionRules.of(guards.stream().map(BoundGuard::settings).toList()));
    }

    /** The reference to a fallback method, if this guard has one. */
    @Nullable
    String fallback() {
        return settings instanceof FeatureSettings feature && !FeatureSettings.EMPTY.equals(feature.fallback())
                ? feature.fallback()
                : null;
    }
}
