package dev.resilience.core.internal.degradation;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.settings.Setting;

/**
 * The switches for all features at once.
 *
 * @param level switches off the features of this priority and below
 * @param readOnly stops the writes of this priority and below
 */
public record DegradationSettings(
        @Setting("none") Level level, @Setting("none") ReadOnly readOnly) {
    /** P0 is missing, because it cannot be switched off. */
    public enum Level {
        NONE,
        P3,
        P2,
        P1
    }

    public enum ReadOnly {
        NONE,
        P3,
        P2,
        P1,
        ALL
    }

    boolean switchesOff(Priority priority) {
        return covers(level.ordinal(), priority);
    }

    boolean stopsWrites(Priority priority) {
        return covers(readOnly.ordinal(), priority);
    }

    /** Whether a switch that is this many steps above {@code NONE} covers the priority. The first step covers P3. */
    private static boolean covers(int steps, Priority priority) {
        return steps > Priority.P3.ordinal() - priority.ordinal();
    }
}
