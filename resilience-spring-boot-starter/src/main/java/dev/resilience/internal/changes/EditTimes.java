package dev.resilience.internal.changes;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * When someone last edited each key, so that a merge can find the later of two values even if the history no longer has
 * them. A key with no active change is kept as a tombstone.
 *
 * @param horizon no key that is missing here was edited after this time
 */
record EditTimes(Map<String, Instant> byKey, Instant horizon) {
    /** How many keys without an active change keep their time. Older ones are covered by the horizon. */
    static final int MAX_TOMBSTONES = 500;

    EditTimes {
        byKey = Journal.byKey(byKey);
    }

    /** The times that a history shows. Format 1 stores no others. */
    static EditTimes from(List<Journal.Step> steps) {
        Map<String, Instant> times = Journal.byKey(Map.of());
        steps.stream()
                .filter(step -> !step.isExpiry())
                .forEach(step -> step.undo()
                        .keySet()
                        .forEach(key -> times.put(key, step.version().at())));
        return new EditTimes(
                times,
                steps.isEmpty() || steps.get(0).number() <= 1
                        ? Instant.MIN
                        : steps.get(0).version().at());
    }

    /** The time of the last edit of this key. If that is not known, it is the latest time that is possible. */
    Instant of(String key) {
        return byKey.getOrDefault(key, horizon);
    }

    /** The time for a new edit. It follows the last one even if this instance's clock is behind. */
    Instant next(String key, Instant now) {
        return now.isAfter(of(key)) ? now : of(key).plusNanos(1);
    }

    EditTimes with(Map<String, Instant> edits, Set<String> activeKeys) {
        Map<String, Instant> times = Journal.byKey(byKey);
        times.putAll(edits);
        List<String> oldest = times.entrySet().stream()
                .filter(each -> !activeKeys.contains(each.getKey()))
                .sorted(Map.Entry.<String, Instant>comparingByValue().reversed())
                .skip(MAX_TOMBSTONES)
                .map(Map.Entry::getKey)
                .toList();
        Instant forgotten = oldest.isEmpty() ? horizon : times.getOrDefault(oldest.get(0), horizon);
        oldest.forEach(times::remove);
        return new EditTimes(times, forgotten.isAfter(horizon) ? forgotten : horizon);
    }
}
