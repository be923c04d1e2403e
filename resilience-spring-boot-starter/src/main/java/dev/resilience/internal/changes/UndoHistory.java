package dev.resilience.internal.changes;

import dev.resilience.internal.changes.Journal.Step;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Selective undo. A key's history is replayed without the versions that are undone, so later versions stay, and nothing
 * that was undone returns when a later version expires or is undone too.
 */
final class UndoHistory {
    private final Journal journal;
    private final Instant now;
    private final Map<Long, Long> undoneBy;

    UndoHistory(Journal journal, Instant now) {
        this.journal = journal;
        this.now = now;
        this.undoneBy = addUndone(new HashMap<>());
    }

    /** Adds each undone version, with the version that undid it. An undo that is itself undone does not count. */
    private Map<Long, Long> addUndone(Map<Long, Long> undone) {
        for (int i = journal.steps().size() - 1; i >= 0; i--) {
            Step step = journal.steps().get(i);
            Long target = step.undoes();
            if (target != null && !undone.containsKey(step.number())) {
                undone.putIfAbsent(target, step.number());
            }
        }
        return undone;
    }

    private Set<Long> undoneWith(long number) {
        return addUndone(new HashMap<>(Map.of(number, journal.version() + 1))).keySet();
    }

    /** The version that has undone this one, if any. */
    @Nullable
    Long undoneBy(Step step) {
        return undoneBy.get(step.number());
    }

    @Nullable
    String whyNotUndoable(Step step) {
        String action = step.version().action();
        Instant expires = step.version().expires();
        if (step.isExpiry()) {
            return "it is an expiry. Make the change again, with a new expiresIn.";
        }
        if (action.equals("refresh")) {
            return "it is a refresh. Refresh with the old values.";
        }
        if (undoneBy.containsKey(step.number())) {
            return "version " + undoneBy.get(step.number()) + " has undone it already.";
        }
        // A rollback or an undo may restore permanent changes beside timed ones.
        if (expires != null && !expires.isAfter(now) && !action.equals("rollback") && !action.equals("undo")) {
            return "it has expired.";
        }
        return keys(step).isEmpty() ? "it changed nothing." : null;
    }

    /** An undo has no edits if later versions override it, so it also covers the keys of the version that it undid. */
    private Set<String> keys(Step step) {
        Set<String> keys = new TreeSet<>(Journal.KEY_ORDER);
        for (Step each = step; each != null; each = targetOf(each)) {
            keys.addAll(each.undo().keySet());
        }
        return keys;
    }

    private @Nullable Step targetOf(Step step) {
        Long target = step.undoes();
        return target == null || target >= step.number() ? null : journal.step(target);
    }

    /** The edits that undo a version. Throws {@link IllegalArgumentException} if it cannot be undone. */
    Map<String, Change> edits(long number) {
        Step step = journal.step(number);
        if (step == null) {
            throw new IllegalArgumentException("There is no version " + number + " to undo. "
                    + (journal.steps().isEmpty()
                            ? "The history is empty."
                            : "Versions " + (journal.oldest() + 1) + " to " + journal.version() + " are kept."));
        }
        Set<Long> undone = undoneWith(number);
        Map<String, Change> edits = Journal.byKey(Map.of());
        keys(step).forEach(key -> edits.put(key, replay(key, undone)));
        edits.entrySet()
                .removeIf(edit ->
                        edit.getValue().equals(journal.get(edit.getKey()).at(now)));
        String whyNot = whyNotUndoable(step);
        if (whyNot == null && edits.isEmpty() && later(number).isEmpty()) {
            whyNot = "none of its changes is active.";
        }
        if (whyNot != null) {
            throw new IllegalArgumentException("Version " + number + " cannot be undone: " + whyNot);
        }
        return edits;
    }

    /** The keys that had no value before this version, and that no later version has set again after a reset. */
    List<String> introduced(long number) {
        Step step = Objects.requireNonNull(journal.step(number));
        Set<Long> undone = undoneWith(number);
        return step.undo().keySet().stream()
                .filter(key -> step.foundUnset(key)
                        && journal.steps().stream()
                                .filter(later -> later.number() > number && isReplayed(later, undone))
                                .noneMatch(later -> later.foundUnset(key)))
                .toList();
    }

    private Change replay(String key, Set<Long> undone) {
        List<Step> steps = journal.steps().stream()
                .filter(step -> step.undo().containsKey(key))
                .toList();
        Change state = steps.get(0).before(key);
        for (int i = 0; i < steps.size(); i++) {
            if (isReplayed(steps.get(i), undone)) {
                Change after = i + 1 < steps.size() ? steps.get(i + 1).before(key) : journal.get(key);
                Instant end = after.expires();
                boolean wasStacked = end != null
                        && after.equals(after.until(end, steps.get(i).before(key)));
                state = end != null && wasStacked ? after.until(end, state) : after;
            }
        }
        return state.at(now);
    }

    /** Expiries and undos are derived from the other versions, unless the undone version has left the history. */
    private boolean isReplayed(Step step, Set<Long> undone) {
        return !step.isExpiry() && !undone.contains(step.number()) && targetOf(step) == null;
    }

    /** The later versions that changed what this one did, as the endpoint shows them. */
    List<Map<String, Object>> later(long number) {
        Step target = journal.step(number);
        Set<String> keys = target == null ? Set.of() : keys(target);
        Set<Long> undone = undoneWith(number);
        return journal.steps().stream()
                .filter(step -> step.number() > number && isReplayed(step, undone))
                .<Map<String, Object>>mapMulti((step, later) -> {
                    List<String> shared = EntryKey.overlapping(step.undo().keySet(), keys);
                    if (!shared.isEmpty()) {
                        later.accept(JournalFormat.map(
                                "version", step.number(), "by", step.version().by(), "keys", shared));
                    }
                })
                .toList();
    }
}
