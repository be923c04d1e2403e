package dev.resilience.internal.drills;

import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.Percent;
import dev.resilience.core.spi.settings.Setting;
import java.time.Duration;

/**
 * The settings under {@code faults.<name>}, which exist only as run-time changes.
 *
 * @param delay how long a call is delayed before it runs
 * @param fail whether a call fails instead of running, after any delay
 * @param share the percentage of calls that are affected
 */
public record DrillSettings(
        @Setting("0") Duration delay,
        @Setting("false") boolean fail,
        @Setting("100%") Percent share) {
    public DrillSettings {
        // The delay is bounded because a call that is already waiting is not released when the drill ends.
        new Checks()
                .that(delay.compareTo(Duration.ofMinutes(1)) <= 0, "delay can be at most 1m.")
                .done();
    }

    boolean active() {
        return fail || !delay.isZero();
    }
}
