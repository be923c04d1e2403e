package dev.resilience.core.internal.degradation;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.GuardSettings;
import dev.resilience.core.spi.settings.Mode;
import dev.resilience.core.spi.settings.Setting;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a feature.
 *
 * @param priority how much the feature matters
 * @param state auto follows the level and shedding, on is exempt from both, and off is off
 * @param fallback a method of the same bean, or bean#method
 * @param stale how old the last good value may be and still be served
 * @param staleScope who may be served a kept value
 * @param staleKey an expression that identifies a kept value, in place of the arguments
 * @param writes whether the method changes data, and so stops in read-only mode
 * @param ignore exceptions that are business errors
 * @param failOn exceptions that are failures, whatever else would make them business errors
 * @param failWhen an expression over #result that is true for a failed result
 * @param mode enforce, shadow (only count what the switches would stop) or off (ignore the switches)
 * @param pointcut an AspectJ expression for more methods to guard
 * @param standalone whether only code uses this guard
 */
public record FeatureSettings(
        @Setting("P2") Priority priority,
        @Setting("auto") State state,
        @Setting(perMethod = true) @Nullable String fallback,
        @Setting(perMethod = true) @Nullable Duration stale,
        @Setting(value = "user", perMethod = true) Scope staleScope,
        @Setting(perMethod = true) @Nullable String staleKey,
        @Setting(value = "false", perMethod = true) boolean writes,
        @Setting(perMethod = true) List<Class<? extends Throwable>> ignore,
        @Setting(perMethod = true) List<Class<? extends Throwable>> failOn,
        @Setting(perMethod = true) @Nullable String failWhen,
        @Setting("enforce") Mode mode,
        @Setting(fixed = true) @Nullable String pointcut,
        @Setting(value = "false", fixed = true) boolean standalone)
        implements GuardSettings {

    public enum State {
        AUTO,
        ON,
        OFF
    }

    public enum Scope {
        USER,
        TENANT,
        EVERYONE
    }

    public FeatureSettings {
        stale = stale == null || stale.isZero() ? null : stale;
        new Checks()
                .that(
                        priority != Priority.P0 || state != State.OFF,
                        "a P0 feature is the core path and cannot be switched off.")
                .that(
                        !writes || (stale == null && !CallSite.EMPTY_FALLBACK.equals(fallback)),
                        "a write must not pretend to succeed. Remove stale and the EMPTY fallback, or remove writes.")
                .done();
    }
}
