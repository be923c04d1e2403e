package dev.resilience.core.internal.retry;

import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.Durations;
import dev.resilience.core.spi.settings.GuardSettings;
import dev.resilience.core.spi.settings.Percent;
import dev.resilience.core.spi.settings.Setting;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a retry.
 *
 * @param attempts how many times the call may run, the first included
 * @param backoff the first pause, which then doubles, with jitter
 * @param maxBackoff the longest pause
 * @param budget retries as a share of calls, beyond a small floor
 * @param idempotent whether an attempt may be repeated even though it may have written
 * @param retryOn the only failures to retry; by default all are
 * @param ignore exceptions that are business errors
 * @param failOn exceptions that are failures, whatever else would make them business errors
 * @param failWhen an expression over #result that is true for a failed result
 * @param fallback a method of the same bean, or bean#method, that serves for any failure or refusal
 * @param pointcut an AspectJ expression for more methods to guard
 * @param standalone whether only code uses this guard
 */
public record RetrySettings(
        @Setting("3") int attempts,
        @Setting("100ms") Duration backoff,
        @Setting("5s") Duration maxBackoff,
        @Setting("10%") Percent budget,
        @Setting(value = "false", perMethod = true) boolean idempotent,
        @Setting(perMethod = true) List<Class<? extends Throwable>> retryOn,
        @Setting(perMethod = true) List<Class<? extends Throwable>> ignore,
        @Setting(perMethod = true) List<Class<? extends Throwable>> failOn,
        @Setting(perMethod = true) @Nullable String failWhen,
        @Setting(perMethod = true) @Nullable String fallback,
        @Setting(fixed = true) @Nullable String pointcut,
        @Setting(value = "false", fixed = true) boolean standalone)
        implements GuardSettings {
    public RetrySettings {
        new Checks()
                .atLeastOne("attempts", attempts)
                .that(
                        backoff.compareTo(maxBackoff) <= 0,
                        "backoff " + Durations.format(backoff) + " is longer than max-backoff "
                                + Durations.format(maxBackoff) + ". Raise max-backoff.")
                .done();
    }
}
