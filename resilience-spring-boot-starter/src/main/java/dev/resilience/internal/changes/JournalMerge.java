package dev.resilience.internal.changes;

import dev.resilience.changes.Version;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Joins two journals that have diverged, because the store lost versions and someone may have written to it since.
 *
 * <p>The trunk's history is kept, and the branch's edits are added as one more version. For each key the last writer
 * wins. The result does not depend on which of the two an instance holds, so instances never undo each other's work.
 *
 * <p>The document may no longer show which value is the later: after more than 500 other keys were reset or expired, or
 * in format 1 after 100 versions. Either value may then apply, and the warning names the setting.
 */
record JournalMerge(Journal trunk, Journal branch) {
    static JournalMerge of(Journal known, Journal found) {
        return isTrunk(found, known) ? new JournalMerge(found, known) : new JournalMerge(known, found);
    }

    /** The trunk is the journal that first used a version number. If no number conflicts, it is the longer one. */
    private static boolean isTrunk(Journal one, Journal other) {
        for (Journal.Step step : one.steps()) {
            Instant at = step.version().at();
            Version twin = other.numbered(step.version().version());
            if (twin != null && !twin.at().equals(at)) {
                return at.isBefore(twin.at());
            }
        }
        return one.version() >= other.version();
    }

    /** The branch's edits that the trunk lacks. */
    Map<String, Change> missingEdits(Instant now) {
        Map<String, Change> edits = Journal.byKey(Map.of());
        branch.differences(trunk, now).stream()
                .filter(this::isLaterOnBranch)
                .forEach(key -> edits.put(key, branch.get(key).at(now)));
        return edits;
    }

    /** The trunk with one more version. Its keys keep the times of their edits, for a merge with a third journal. */
    Journal join(Journal recorded, Set<String> keys) {
        Map<String, Instant> times = new HashMap<>();
        keys.forEach(key -> times.put(key, branch.edited().of(key)));
        return recorded.withEditTimes(times).inFormat(Math.max(trunk.format(), branch.format()));
    }

    private boolean isLaterOnBranch(String key) {
        if (branch.edited().byKey().containsKey(key)) {
            return branch.edited().of(key).isAfter(trunk.edited().of(key));
        }
        // In format 1, the time of an edit is lost when its version leaves the history. Such a change is kept if the
        // trunk has no record of its key.
        return branch.edited().horizon().isAfter(trunk.latest().at())
                && !trunk.edited().byKey().containsKey(key)
                && !trunk.active().containsKey(key);
    }
}
