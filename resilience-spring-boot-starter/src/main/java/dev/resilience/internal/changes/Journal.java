package dev.resilience.internal.changes;

import dev.resilience.changes.Version;
import dev.resilience.core.spi.settings.Names;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The active changes, and the latest versions that led to them, oldest first. It is immutable.
 *
 * @param format the format of the stored document. Expiries and write-backs keep it, so that instances of an earlier
 *     release can read the document until someone makes a change
 */
record Journal(Map<String, Change> active, List<Step> steps, EditTimes edited, int format) {
    static final int MAX_VERSIONS = 100;
    static final int LATEST_FORMAT = 2;

    /** Keys match however their names are spelled, as they do in settings. */
    static final Comparator<String> KEY_ORDER = Comparator.comparing(Names::relax);

    static final Journal EMPTY = new Journal(Map.of(), List.of());

    /**
     * A version, and the changes that it replaced.
     *
     * @param undoes the version that it undid permanently, if any
     */
    record Step(
            Version version,
            Map<String, Change> undo,
            @Nullable Long undoes) {
        Step {
            undo = byKey(undo);
        }

        long number() {
            return version.version();
        }

        boolean isExpiry() {
            return version.action().equals("expiry");
        }

        Change before(String key) {
            return undo.getOrDefault(key, Change.NONE);
        }

        /** Whether this version edited the key while it had no change. */
        boolean foundUnset(String key) {
            return undo.containsKey(key) && before(key).at(version.at()).isNone();
        }
    }

    Journal {
        active = byKey(active);
        active.values().removeIf(Change::isNone);
        steps = List.copyOf(steps.subList(Math.max(0, steps.size() - MAX_VERSIONS), steps.size()));
    }

    /** A journal in format 1. */
    Journal(Map<String, Change> active, List<Step> steps) {
        this(active, steps, EditTimes.from(steps), 1);
    }

    /** A copy in {@link #KEY_ORDER}. */
    static <V> Map<String, V> byKey(Map<String, V> values) {
        Map<String, V> copy = new TreeMap<>(KEY_ORDER);
        copy.putAll(values);
        return copy;
    }

    Journal inFormat(int next) {
        return new Journal(active, steps, edited, next);
    }

    Journal withActive(Map<String, Change> next) {
        return new Journal(next, steps, edited, format);
    }

    Journal withEditTimes(Map<String, Instant> times) {
        return new Journal(active, steps, edited.with(times, active.keySet()), format);
    }

    /** Drops the oldest quarter of the versions, so that the next writes have room too. */
    Journal withShorterHistory() {
        return new Journal(active, steps.subList(Math.max(1, steps.size() / 4), steps.size()), edited, format);
    }

    /** The oldest version that a rollback can reach. */
    long oldest() {
        return version() - steps.size();
    }

    long version() {
        return steps.isEmpty() ? 0 : latest().version();
    }

    Version latest() {
        return steps.get(steps.size() - 1).version;
    }

    /** The keys that the latest version edited. */
    Set<String> latestKeys() {
        return steps.get(steps.size() - 1).undo.keySet();
    }

    /** Whether the history shows that this journal is the other, or a successor of it. */
    boolean follows(Journal other) {
        return other.steps.isEmpty() || contains(other.latest());
    }

    /** A store that has lost versions reuses their numbers, so a version is also identified by its time. */
    boolean contains(Version version) {
        Version own = numbered(version.version());
        return own != null && own.at().equals(version.at());
    }

    @Nullable
    Version numbered(long number) {
        Step step = step(number);
        return step == null ? null : step.version;
    }

    @Nullable
    Step step(long number) {
        return steps.stream()
                .filter(step -> step.number() == number)
                .findFirst()
                .orElse(null);
    }

    /** The keys whose changes differ between the two journals at that time. */
    List<String> differences(Journal other, Instant now) {
        Map<String, Change> all = byKey(active);
        all.putAll(other.active);
        return all.keySet().stream()
                .filter(key -> !get(key).at(now).equals(other.get(key).at(now)))
                .toList();
    }

    Journal without(Set<String> keys) {
        Map<String, Change> rest = byKey(active);
        keys.forEach(rest::remove);
        return withActive(rest);
    }

    /** The steps of this journal that an earlier copy of it does not have. */
    List<Step> stepsSince(Journal earlier) {
        return steps.stream().filter(step -> !earlier.contains(step.version)).toList();
    }

    /**
     * The keys of this local journal that these stored versions have edited since. After an outage, a stored change may
     * be read only now and still be older than the local one, which then stays.
     */
    Set<String> supersededBy(List<Step> stored) {
        return stored.stream()
                .filter(step -> !step.isExpiry())
                .flatMap(step -> EntryKey.overlapping(active.keySet(), step.undo.keySet()).stream()
                        .filter(key -> !step.version.at().isBefore(edited.of(key))))
                .collect(Collectors.toSet());
    }

    Change get(String key) {
        return active.getOrDefault(key, Change.NONE);
    }

    Journal with(Version version, Map<String, Change> edits) {
        return with(version, edits, null);
    }

    Journal with(Version version, Map<String, Change> edits, @Nullable Long undoes) {
        Map<String, Change> next = byKey(active);
        next.putAll(edits);
        Map<String, Change> undo = byKey(edits);
        undo.replaceAll((key, change) -> get(key));
        Step step = new Step(version, undo, undoes);
        Map<String, Instant> times = new HashMap<>();
        if (!step.isExpiry()) { // An expiry must not win a merge against an edit.
            edits.keySet().forEach(key -> times.put(key, edited.next(key, version.at())));
        }
        return new Journal(next, Stream.concat(steps.stream(), Stream.of(step)).toList(), edited, format)
                .withEditTimes(times);
    }

    /** The edits that lead back to a version. What has expired since stays expired. */
    Map<String, Change> editsBackTo(long target, Instant now) {
        long oldest = oldest();
        if (target < oldest || target > version()) {
            throw new IllegalArgumentException("There is no version " + target + " to return to. Versions " + oldest
                    + " to " + version() + " are kept.");
        }
        Map<String, Change> edits = byKey(Map.of());
        steps.stream().skip(target - oldest).forEach(step -> step.undo.forEach(edits::putIfAbsent));
        edits.replaceAll((key, change) -> change.at(now));
        edits.entrySet().removeIf(edit -> edit.getValue().equals(get(edit.getKey())));
        return edits;
    }

    /** The edits that remove the expired changes. */
    Map<String, Change> expired(Instant now) {
        Map<String, Change> edits = byKey(active);
        edits.values().removeIf(change -> change.at(now).equals(change));
        edits.replaceAll((key, change) -> change.at(now));
        return edits;
    }

    Stream<Instant> expiries() {
        return active.values().stream().flatMap(Change::expiries);
    }
}
