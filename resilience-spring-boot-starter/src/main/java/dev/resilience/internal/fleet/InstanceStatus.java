package dev.resilience.internal.fleet;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The status that an instance reports. It has durations instead of timestamps, so that only Redis's clock matters.
 *
 * @param versionMillis for how long it has had its version of the settings
 * @param openBreakers the names of the first few of the {@code openBreakerCount} open breakers
 * @param served per second, as {@code refused} and {@code failed} are
 */
record InstanceStatus(
        String name,
        boolean stopped,
        long uptimeMillis,
        SettingsState settings,
        long versionMillis,
        @Nullable String shedding,
        String reason,
        long stalled,
        List<String> openBreakers,
        long openBreakerCount,
        long served,
        long refused,
        long failed) {

    String encode() {
        return LengthPrefixedFields.join(
                name,
                stopped ? 1 : 0,
                uptimeMillis,
                settings.version(),
                settings.skipped(),
                settings.local(),
                settings.problem(),
                versionMillis,
                shedding,
                reason,
                stalled,
                openBreakers,
                openBreakerCount,
                served,
                refused,
                failed);
    }

    static InstanceStatus decode(String text) {
        LengthPrefixedFields in = new LengthPrefixedFields(text);
        return new InstanceStatus(
                in.text(),
                in.number() == 1,
                in.number(),
                new SettingsState(in.number(), in.number(), in.number(), in.textOrNull()),
                in.number(),
                in.textOrNull(),
                in.text(),
                in.number(),
                in.list(),
                in.number(),
                in.number(),
                in.number(),
                in.number());
    }
}
