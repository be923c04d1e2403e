package dev.resilience.internal.changes;

import dev.resilience.changes.ChangeStore;
import java.time.Instant;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** This instance's copy of the stored journal. One thread at a time pulls or pushes. */
final class StoredJournal {
    private static final Log LOG = LogFactory.getLog(StoredJournal.class);

    private final @Nullable ChangeStore store;
    private final ChangeApplier applier;
    private final BiConsumer<Journal, Journal> onChange;
    private volatile Journal journal = Journal.EMPTY;
    private String document = "";

    /** {@code onChange} is given the old journal and the new. */
    StoredJournal(@Nullable ChangeStore store, ChangeApplier applier, BiConsumer<Journal, Journal> onChange) {
        this.store = store;
        this.applier = applier;
        this.onChange = onChange;
    }

    Journal journal() {
        return journal;
    }

    /** Reads what other instances have stored, and writes back what the store has lost. */
    void pull(Instant now) {
        String text = store == null ? "" : store.read();
        if (text.equals(document)) {
            return;
        }
        Journal found = JournalFormat.read(text);
        if (found.follows(journal)) {
            adopt(found, text);
            return;
        }
        LOG.warn("The store has lost version " + journal.version()
                + ". This instance's active changes are written back.");
        long divergent = found.firstDivergentVersion(journal);
        Journal restored = divergent == 0
                ? journal
                : new JournalEditor(applier, journal, null, now)
                        .record("change", found.latest().by(), found.latest().reason(), found.editedFrom(divergent));
        if (!replace(text, restored)) {
            pull(now);
        }
    }

    /** Returns false if someone else has written since the last pull. */
    boolean push(Journal next) {
        return replace(document, next);
    }

    private boolean replace(String expected, Journal next) {
        String text = JournalFormat.write(next);
        boolean written = Objects.requireNonNull(store).replace(expected, text);
        if (written) {
            adopt(next, text);
        }
        return written;
    }

    private void adopt(Journal next, String text) {
        Journal before = journal;
        journal = next;
        document = text;
        onChange.accept(before, next);
    }
}
