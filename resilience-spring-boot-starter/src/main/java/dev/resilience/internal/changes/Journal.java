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
import org.jspecify.annotations.Nullable;

/** The active changes, and the latest versions that led to them, oldest first. It is immutable. */
record Journal(Map<String, Change> active, List<Step> steps) {
    static final int MAX_VERSIONS = 100;
    static final Journal EMPTY = new Journal(Map.of(), List.of());

    /** A version, and the changes that it replaced. */
    record Step(Version version, Map<String, Change> undo) {
        boolean isExpiry() {
            return version.action().equals("expiry");
        }
    }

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

    /** Whether the history shows that this journal is the other, or a successor of it. */
    boolean follows(Journal other) {
        return other.steps.isEmpty() || contains(other.latest());
    }

    /** A store that has lost versions gives out their numbers again, so a version is also identified by its time. */
    boolean contains(Version version) {
        Version own = numbered(version.version());
        return own != null && own.at().equals(version.at());
    }

    @Nullable
    Version numbered(long number) {
        return steps.stream()
                .map(Step::version)
                .filter(version -> version.version() == number)
                .findFirst()
                .orElse(null);
    }

    /** The latest version in the history in which someone edited this key, or null. An expiry is nobody's edit. */
    @Nullable
    Version lastEdit(String key) {
        return steps.stream()
                .filter(step -> !step.isExpiry() && byKey(step.undo).containsKey(key))
                .map(Step::version)
                .reduce((earlier, later) -> later)
                .orElse(null);
    }

    /** The time of the last edit of this key. If the history has none, this is the latest time that is possible. */
    Instant editedAt(String key) {
        Version last = lastEdit(key);
        if (last != null) {
            return last.at();
        }
        return steps.isEmpty() || steps.get(0).version.version() <= 1
                ? Instant.MIN
                : steps.get(0).version.at();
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

    /**
     * The edits that remove this local journal's changes to the keys that were stored between those two journals. After
     * an outage, a stored change may be read only now and still be older than the local one, which then stays.
     */
    Map<String, Change> supersededBy(Journal before, Journal after) {
        Map<String, Change> ended = byKey(Map.of());
        for (String key : active.keySet()) {
            Version stored = after.lastEdit(key);
            if (stored != null && !before.contains(stored) && !stored.at().isBefore(editedAt(key))) {
                ended.put(key, Change.NONE);
            }
        }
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
