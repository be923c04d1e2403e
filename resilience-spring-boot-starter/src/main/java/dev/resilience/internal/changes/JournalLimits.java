package dev.resilience.internal.changes;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Set;
import java.util.function.ToLongFunction;

/**
 * Bounds a journal, which every instance reads and applies. A journal that exceeds a bound can still be read, and edits
 * may make it smaller.
 */
final class JournalLimits {
    static final int MAX_CHANGES = 2000;
    static final int MAX_STACKED = 20;

    /** Each write is validated for each of these times. */
    static final int MAX_EXPIRIES = 200;

    private static final int MAX_ACTIVE_BYTES = 512 * 1024;

    /** Beyond this size the oldest versions are dropped. The latest is always kept. */
    static final int MAX_DOCUMENT_BYTES = 2 * 1024 * 1024;

    private JournalLimits() {}

    /** Throws {@link IllegalArgumentException} if the edits to these keys take a journal past a bound. */
    static void check(Journal before, Journal after, Set<String> keys) {
        for (String key : keys) {
            if (after.get(key).expiries().count() > MAX_STACKED) {
                throw new IllegalArgumentException(key + " would have over " + MAX_STACKED + " timed changes, each"
                        + " waiting to apply again. Replace them with a reset, or with a change that lasts longer.");
            }
        }
        // The switches are few, and must work when a script has filled the journal.
        if (keys.stream().allMatch(key -> key.startsWith("degradation.") || key.startsWith("features."))) {
            return;
        }
        check(before, after, journal -> journal.active().size(), MAX_CHANGES, "changed settings and list entries");
        check(before, after, JournalLimits::expiries, MAX_EXPIRIES, "different times at which settings expire");
        check(before, after, JournalLimits::activeBytes, MAX_ACTIVE_BYTES, "bytes of active changes");
    }

    private static void check(Journal before, Journal after, ToLongFunction<Journal> size, int max, String what) {
        long next = size.applyAsLong(after);
        if (next > max && next > size.applyAsLong(before)) {
            throw new IllegalArgumentException("There can be at most " + max + " " + what + ", and this would make "
                    + next + ". Reset some changes, or move them to application.yml.");
        }
    }

    private static long expiries(Journal journal) {
        return journal.active().entrySet().stream()
                .filter(each -> EntryKey.parse(each.getKey()).isEmpty())
                .flatMap(each -> each.getValue().expiries())
                .distinct()
                .count();
    }

    private static long activeBytes(Journal journal) {
        return JournalFormat.write(new Journal(journal.active(), List.of())).getBytes(UTF_8).length;
    }

    /** Whether a document must drop its oldest versions. A document in format 1 keeps them until it is migrated. */
    static boolean needsShorterHistory(Journal journal, String document) {
        return journal.format() > 1
                && journal.steps().size() > 1
                && document.getBytes(UTF_8).length > MAX_DOCUMENT_BYTES;
    }
}
