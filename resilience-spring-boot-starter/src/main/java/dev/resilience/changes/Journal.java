package dev.resilience.changes;

import dev.resilience.core.settings.Names;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The changes in force, and the latest versions that led to them, oldest first. It is immutable. */
record Journal(Map<String, Change> inForce, List<Step> steps) {
    static final int KEPT = 100;
    static final Journal EMPTY = new Journal(Map.of(), List.of());

    /** A version, and the changes that it replaced. */
    record Step(Version version, Map<String, Change> undo) {}

    Journal {
        inForce = byKey(inForce);
        inForce.values().removeIf(change -> change.value() == null && change.expires() == null);
        steps = List.copyOf(steps.subList(Math.max(0, steps.size() - KEPT), steps.size()));
    }

    /** A copy in which keys match however their names are spelled, as they do in settings. */
    static Map<String, Change> byKey(Map<String, Change> changes) {
        Map<String, Change> copy = new TreeMap<>(Comparator.comparing(Names::squash));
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
     * Whether this journal makes the other out of date. It does not if the store lost the other, whether or not someone
     * then started afresh. Mending that gives a journal which began earlier, so two instances never undo each other.
     */
    boolean follows(Journal other) {
        if (other.steps.isEmpty() || steps.isEmpty()) {
            return other.steps.isEmpty();
        }
        return !beganAfter(other)
                && (version() >= other.version()
                        || latest().at().isAfter(other.latest().at()));
    }

    /** Whether this journal was started afresh, in a store that had lost the other. */
    boolean beganAfter(Journal other) {
        return !steps.isEmpty()
                && steps.get(0).version.version() == 1
                && steps.get(0).version.at().isAfter(other.steps.get(0).version.at());
    }

    /** The present state of every key that a kept version edited. */
    Map<String, Change> edited() {
        Map<String, Change> edits = byKey(Map.of());
        steps.forEach(step -> step.undo.keySet().forEach(key -> edits.put(key, get(key))));
        return edits;
    }

    Journal without(Set<String> keys) {
        Map<String, Change> rest = byKey(inForce);
        keys.forEach(rest::remove);
        return new Journal(rest, List.of());
    }

    /** The changes in force, for people. */
    Stream<Map<String, Object>> describe(boolean local) {
        return inForce.entrySet().stream().map(each -> {
            Map<String, Object> entry = JournalFormat.map("key", each.getKey(), "local", local);
            entry.putAll(JournalFormat.toMap(each.getValue()));
            return entry;
        });
    }

    /** The versions of both journals, newest first, for people. */
    List<Map<String, Object>> history(Journal other) {
        return Stream.concat(steps.stream(), other.steps.stream())
                .map(Step::version)
                .sorted(Comparator.comparing(Version::at)
                        .thenComparing(Version::version)
                        .reversed())
                .map(Version::toMap)
                .toList();
    }

    /** The edits that drop this local journal's changes to whatever was stored between those two. */
    Map<String, Change> endedBy(Journal before, Journal after) {
        // What was stored before this instance could first read it is older than its local changes.
        Instant since = before.version() == 0 && version() > 0 ? latest().at() : Instant.MIN;
        Map<String, Change> ended = byKey(Map.of());
        after.steps.stream()
                .filter(step -> step.version.version() > before.version()
                        && step.version.at().isAfter(since)
                        && !step.version.action().equals("expiry"))
                .flatMap(step -> step.undo.keySet().stream())
                .filter(inForce::containsKey)
                .forEach(key -> ended.put(key, Change.NONE));
        return ended;
    }

    Change get(String key) {
        return inForce.getOrDefault(key, Change.NONE);
    }

    Journal with(Version version, Map<String, Change> edits) {
        Map<String, Change> next = byKey(inForce);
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

    /** The edits that put away what has expired. */
    Map<String, Change> expired(Instant now) {
        Map<String, Change> edits = byKey(inForce);
        edits.values().removeIf(change -> change.at(now).equals(change));
        edits.replaceAll((key, change) -> change.lasting());
        return edits;
    }

    Stream<Instant> expiries() {
        return inForce.values().stream().map(Change::expires).filter(Objects::nonNull);
    }
}
