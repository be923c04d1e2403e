package dev.resilience.internal.changes;

import dev.resilience.changes.ChangeStore;
import dev.resilience.changes.Version;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** This instance's copy of the stored journal, and whether the store works. One thread at a time pulls or pushes. */
final class StoredJournal {
    private static final Log LOG = LogFactory.getLog(StoredJournal.class);

    private final @Nullable ChangeStore store;
    private final ChangeApplier applier;
    private final BiConsumer<Journal, Journal> onChange;
    private final Consumer<Version> onConfirmed;
    private volatile Journal journal = Journal.EMPTY;
    private volatile @Nullable UnconfirmedWrite unconfirmed;
    private volatile @Nullable String failure;
    private String document = "";

    /** The document whose loss was last logged. Writing back may fail many times, and is logged once. */
    private @Nullable String logged;

    /**
     * {@code onChange} receives the old journal and the new one. {@code onConfirmed} receives an unconfirmed version
     * that turns out to be stored.
     */
    StoredJournal(
            @Nullable ChangeStore store,
            ChangeApplier applier,
            BiConsumer<Journal, Journal> onChange,
            Consumer<Version> onConfirmed) {
        this.store = store;
        this.applier = applier;
        this.onChange = onChange;
        this.onConfirmed = onConfirmed;
    }

    Journal journal() {
        return journal;
    }

    /** The version whose outcome is not known yet. Each write follows a read, so there is at most one. */
    @Nullable
    Version unconfirmed() {
        UnconfirmedWrite write = unconfirmed;
        return write == null ? null : write.version();
    }

    @Nullable
    String failure() {
        return failure;
    }

    void noteFailure(RuntimeException e) {
        if (failure == null) {
            LOG.warn("The store of changes failed. The active changes are kept: " + e.getMessage());
        }
        failure = String.valueOf(e.getMessage());
    }

    void noteSuccess() {
        if (failure != null) {
            LOG.info("The store of changes works again.");
        }
        failure = null;
    }

    /** Reads what other instances have stored, writes back what the store has lost, and settles an unconfirmed write. */
    void pull(Instant now) {
        reconcile(now);
        UnconfirmedWrite write = unconfirmed;
        unconfirmed = null;
        if (write != null && write.settle(journal)) {
            onConfirmed.accept(write.version());
        }
    }

    private void reconcile(Instant now) {
        String text = store == null ? "" : store.read();
        if (text.equals(document)) {
            return;
        }
        Journal found = JournalFormat.read(text);
        if (found.follows(journal)) {
            adopt(found, text);
            return;
        }
        Journal merged = merge(found, now);
        boolean writeBack = !merged.equals(found);
        if (!text.equals(logged)) {
            logged = text;
            LOG.warn((writeBack ? "The store has lost version " : "The store's history does not list version ")
                    + journal.version() + ", the last that this instance knew. Written back to the store: "
                    + merged.differences(found, now) + ". Replaced here by what the store holds: "
                    + merged.differences(journal, now) + ".");
        }
        if (!writeBack) {
            adopt(found, text);
        } else if (!replace(text, merged)) {
            reconcile(now);
        }
    }

    private Journal merge(Journal found, Instant now) {
        JournalMerge merge = JournalMerge.of(journal, found);
        Map<String, Change> edits = merge.missingEdits(now);
        if (edits.isEmpty()) {
            return merge.trunk();
        }
        Version latest = merge.branch().latest();
        JournalEditor editor = new JournalEditor(applier.resolver(), merge.trunk(), null, now);
        return merge.join(editor.record("change", latest.by(), latest.reason(), edits), edits.keySet());
    }

    /** Returns false if someone else has written since the last pull. */
    boolean push(Journal next) {
        try {
            return replace(document, next);
        } catch (ChangeStore.Unavailable e) {
            UnconfirmedWrite write = new UnconfirmedWrite(next);
            unconfirmed = write;
            throw write.report(e);
        }
    }

    private boolean replace(String expected, Journal next) {
        String text = JournalFormat.write(next);
        if (JournalLimits.needsShorterHistory(next, text)) {
            return replace(expected, next.withShorterHistory());
        }
        boolean written = Objects.requireNonNull(store).replace(expected, text);
        if (written) {
            if (next.format() > journal.format() && journal.version() > 0) {
                LOG.warn("The store of changes now has format " + next.format() + ". An instance of an earlier release"
                        + " keeps the changes that it has, but sees no new ones, and cannot start with this store.");
            }
            adopt(next, text);
        }
        return written;
    }

    private void adopt(Journal next, String text) {
        Journal before = journal;
        journal = next;
        document = text;
        logged = null;
        onChange.accept(before, next);
    }
}
