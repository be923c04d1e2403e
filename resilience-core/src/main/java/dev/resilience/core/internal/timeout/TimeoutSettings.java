package dev.resilience.core.internal.timeout;

import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.GuardSettings;
import dev.resilience.core.spi.settings.Mode;
import dev.resilience.core.spi.settings.Setting;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a timeout.
 *
 * @param duration how long each attempt may take
 * @param detach whether a blocking call runs on another thread, so that its caller can return on time
 * @param maxDetached the maximum number of detached calls that run at once, including those that have timed out
 * @param fallback a method of the same bean, or bean#method, that serves for any failure or refusal
 * @param mode enforce, shadow (only count) or off
 * @param pointcut an AspectJ expression for more methods to guard
 * @param standalone whether only code uses this guard
 */
public record TimeoutSettings(
        @Setting(required = "500ms") Duration duration,
        @Setting(value = "false", fixed = true) boolean detach,
        @Setting("200") int maxDetached,
        @Setting(perMethod = true) @Nullable String fallback,
        @Setting("enforce") Mode mode,
        @Setting(fixed = true) @Nullable String pointcut,
        @Setting(value = "false", fixed = true) boolean standalone)
        implements GuardSettings {
    public TimeoutSettings {
        new Checks()
                .positive("duration", duration)
                .atLeastOne("max-detached", maxDetached)
                .done();
    }
}
