package dev.resilience.core.internal.bulkhead;

import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.GuardSettings;
import dev.resilience.core.spi.settings.Mode;
import dev.resilience.core.spi.settings.Per;
import dev.resilience.core.spi.settings.Setting;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a bulkhead.
 *
 * @param limit the most calls that may run at once
 * @param maxWait how long a call may wait for a slot
 * @param per ip, user, tenant, route, header:name or an expression: what gets slots of its own
 * @param fallback a method of the same bean, or bean#method, that serves for any failure or refusal
 * @param mode enforce, shadow (only count) or off
 * @param pointcut an AspectJ expression for more methods to guard
 * @param standalone whether only code uses this guard
 */
public record BulkheadSettings(
        @Setting(required = "10") int limit,
        @Setting("0") Duration maxWait,
        @Setting(fixed = true) @Nullable Per per,
        @Setting(perMethod = true) @Nullable String fallback,
        @Setting("enforce") Mode mode,
        @Setting(fixed = true) @Nullable String pointcut,
        @Setting(value = "false", fixed = true) boolean standalone)
        implements GuardSettings {
    public BulkheadSettings {
        new Checks().atLeastOne("limit", limit).done();
    }
}
