package dev.resilience.core.internal.breaker;

import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.GuardSettings;
import dev.resilience.core.spi.settings.Per;
import dev.resilience.core.spi.settings.Percent;
import dev.resilience.core.spi.settings.Setting;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a circuit breaker.
 *
 * @param window the size of the sliding window: a count, or a time such as 60s
 * @param minimumCalls the fewest calls that can open it; by default 20, or the window if that is smaller
 * @param failureRate the share of failures that opens it
 * @param slowCall a call that takes longer is slow; by default none is
 * @param slowCallRate the share of slow calls that opens it
 * @param openFor how long it stays open before it probes
 * @param probes how many calls try the dependency before it closes or opens again
 * @param per ip, user, tenant, route, header:name or an expression: what gets a circuit of its own
 * @param ignore exceptions that are business errors
 * @param failOn exceptions that are failures, whatever else would make them business errors
 * @param failWhen an expression over #result that is true for a failed result
 * @param fallback a method of the same bean, or bean#method, that serves for any failure or refusal
 * @param mode enforce, shadow (only count), off, or open (refuse every call)
 * @param pointcut an AspectJ expression for more methods to guard
 * @param standalone whether only code uses this guard
 */
public record BreakerSettings(
        @Setting("100") WindowSize window,
        @Nullable Integer minimumCalls,
        @Setting("50%") Percent failureRate,
        @Nullable Duration slowCall,
        @Setting("80%") Percent slowCallRate,
        @Setting("30s") Duration openFor,
        @Setting("3") int probes,
        @Setting(fixed = true) @Nullable Per per,
        @Setting(perMethod = true) List<Class<? extends Throwable>> ignore,
        @Setting(perMethod = true) List<Class<? extends Throwable>> failOn,
        @Setting(perMethod = true) @Nullable String failWhen,
        @Setting(perMethod = true) @Nullable String fallback,
        @Setting("enforce") Mode mode,
        @Setting(fixed = true) @Nullable String pointcut,
        @Setting(value = "false", fixed = true) boolean standalone)
        implements GuardSettings {

    /** Enough calls that a few early failures do not open the breaker. */
    private static final int DEFAULT_MINIMUM_CALLS = 20;

    public enum Mode {
        ENFORCE,
        SHADOW,
        OFF,
        OPEN
    }

    public BreakerSettings {
        new Checks()
                .atLeastOne("minimum-calls", minimumCalls)
                .atLeastOne("probes", probes)
                .positive("slow-call", slowCall)
                .positive("open-for", openFor)
                .that(
                        failureRate.value() > 0 && slowCallRate.value() > 0,
                        "a rate of 0% would open the breaker with no bad call. Raise it.")
                .that(
                        minimumCalls == null || window.calls() == 0 || minimumCalls <= window.calls(),
                        "minimum-calls " + minimumCalls + " is more than the window of " + window
                                + " calls, so it could never open. Lower minimum-calls or raise window.")
                .done();
    }

    int effectiveMinimumCalls() {
        if (minimumCalls != null) {
            return minimumCalls;
        }
        return window.calls() == 0 ? DEFAULT_MINIMUM_CALLS : Math.min(DEFAULT_MINIMUM_CALLS, window.calls());
    }
}
