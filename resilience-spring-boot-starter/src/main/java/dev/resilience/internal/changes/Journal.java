package dev.resilience.internal.changes;

import dev.resilience.changes.Version;
import dev.resilience.core.spi.settings.Names;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The active changes, and the latest versions that led to them, oldest first. It is immutable. */
record Journal(Map<String, Change> active, List<Step> steps) {
    static final int MAX_VERSIONS = 100;
    static final Journal EMPTY = new Journal(Map.of(), List.of());

    /** A version, and the changes that it replaced. */
    record Step(Version version, Map<String, Change> undo) {}

    Journal {
        active = byKey(active);
        active.values().removeIf(change -> change.value() == null && change.expires() == null);
        steps = List.copyOf(steps.subList(Math.max(0, steps.size() - MAX_VERSIONS), steps.size()));
    }

    /** A copy in which keys match however their names are spelled, as they do in settings. */
    static Map<String, Change> byKey(Map<String, Change> changes) {
        Map<String, Change> copy = new TreeMap<>(Comparator.comparing(Names::relax));
        copy.putAll(changes);
        return copy;
    }

    long version() {
        return steps.isEmpty() ? 0 : latest().version();
    }

    Version latest() {
        return steps.get(steps.size() - 1).version;
    }

    /**
     * Whether this journal is a successor of the other. It is not if the store has lost the other, whether or not
     * someone has written to the store since. Recovery keeps the branch that was written first, so two instances never
     * undo each other's work.
     */
    boolean follows(Journal other) {
        if (other.steps.isEmpty() || steps.isEmpty()) {
            return other.steps.isEmpty();
        }
        return firstDivergentVersion(other) == 0
                && (version() >= other.version()
                        || latest().at().isAfter(other.latest().at()));
    }

    /** The first version that was written to a store which had lost all or the end of the other journal, or 0. */
    long firstDivergentVersion(Journal other) {
        Version first = other.steps.get(0).version;
        for (Step step : steps) {
            long index = step.version.version() - first.version();
            if (step.version.version() == 1 && step.version.at().isAfter(first.at())) {
                return 1;
            }
            if (index >= 0 && index < other.steps.size()) {
                int order = step.version
                        .at()
                        .compareTo(other.steps.get((int) index).version.at());
                if (order != 0) {
                    return order > 0 ? step.version.version() : 0;
                }
            }
        }
        return 0;
    }

    /** The present state of every key that someone edited from that version on. */
    Map<String, Change> editedFrom(long version) {
        Map<String, Change> edits = byKey(Map.of());
        steps.stream()
                .filter(step -> step.version.version() >= version
                        && !step.version.action().equals("expiry"))
                .forEach(step -> step.undo.keySet().forEach(key -> edits.put(key, get(key))));
        return edits;
    }

    Journal without(Set<String> keys) {
        Map<String, Change> rest = byKey(active);
        keys.forEach(rest::remove);
        return new Journal(rest, List.of());
    }

    /** The active changes, as the endpoint shows them. */
    Stream<Map<String, Object>> describe(boolean local) {
        return active.entrySet().stream().map(each -> {
            Map<String, Object> entry = JournalFormat.map("key", each.getKey(), "local", local);
            entry.putAll(JournalFormat.toMap(each.getValue()));
            return entry;
        });
    }

    /** The versions of both journals, newest first, as the endpoint shows them. */
    List<Map<String, Object>> history(Journal other) {
        return Stream.concat(steps.stream(), other.steps.stream())
                .map(Step::version)
                .sorted(Comparator.comparing(Version::at)
                        .thenComparing(Version::version)
                        .reversed())
                .map(Version::toMap)
                .toList();
    }

    /** The edits that remove this local journal's changes to the keys that were stored between those two journals. */
    Map<String, Change> supersededBy(Journal before, Journal after) {
        // What was stored before this instance could first read it is older than its local changes.
        Instant since = before.version() == 0 && version() > 0 ? latest().at() : Instant.MIN;
        Map<String, Change> ended = byKey(Map.of());
        after.steps.stream()
                .filter(step -> step.version.version() > before.version()
                        && step.version.at().isAfter(since)
                        && !step.version.action().equals("expiry"))
                .flatMap(step -> step.undo.keySet().stream())
                .filter(active::containsKey)
                .forEach(key -> ended.put(key, Change.NONE));
        return ended;
    }

    Change get(String key) {
        return active.getOrDefault(key, Change.NONE);
    }

    Journal with(Version version, Map<String, Change> edits) {
        Map<String, Change> next = byKey(active);
        next.putAll(edits);
        Map<String, Change> undo = new TreeMap<>();
        edits.keySet().forEach(key -> undo.put(key, get(key)));
        return new Journal(
                next,
                Stream.concat(steps.stream(), Stream.of(new Step(version, undo)))
                        .toList());
    }

    /** The edits that lead back to a version. What has expired since stays expired. */
    Map<String, Change> editsBackTo(long target, Instant now) {
        long oldest = version() - steps.size();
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
        edits.replaceAll((key, change) -> change.permanent());
        return edits;
    }

    Stream<Instant> expiries() {
        return active.values().stream().map(Change::expires).filter(Objects::nonNull);
    }
}
