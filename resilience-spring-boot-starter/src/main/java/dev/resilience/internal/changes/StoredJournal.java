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
    private final ChangeApplier owners;
    private final BiConsumer<Journal, Journal> onChange;
    private volatile Journal journal = Journal.EMPTY;
    private String document = "";

    /** {@code onChange} is given the old journal and the new. */
    StoredJournal(@Nullable ChangeStore store, ChangeApplier owners, BiConsumer<Journal, Journal> onChange) {
        this.store = store;
        this.owners = owners;
        this.onChange = onChange;
    }

    Journal journal() {
        return journal;
    }

    /** Takes on what others have stored, and writes back what the store has lost. */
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
        LOG.warn("The store has lost version " + journal.version() + ". The changes in force here are written back.");
        long strayed = found.strayedFrom(journal);
        Journal mended = strayed == 0
                ? journal
                : new JournalEditor(owners, journal, null, now)
                        .record("change", found.latest().by(), found.latest().reason(), found.editedFrom(strayed));
        if (!replace(text, mended)) {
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
