package dev.resilience.internal.changes;

import dev.resilience.changes.ChangeStore;
import dev.resilience.changes.Version;
import dev.resilience.core.Event;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import dev.resilience.internal.settings.SettingsTree;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The only way in which settings change at run time: validate, store, apply, publish.
 *
 * <p>The active changes follow from two journals and the current time. The stored journal is shared with all instances
 * that use the store. The local journal overrides it, and is lost when this instance stops. Without a store, every
 * change is local.
 */
public final class ChangeService implements AutoCloseable {
    private static final String LOCAL_SCOPE = "Changes are for this instance only, and end with it.";
    private static final int MAX_WRITE_ATTEMPTS = 50;

    private final Engine engine;
    private final ChangeApplier applier;
    private final ExpiryClock clock;
    private final @Nullable ChangeStore store;
    private final StoredJournal stored;
    private final Consumer<Version> publisher;
    private final ReentrantLock lock = new ReentrantLock();
    private final List<Version> unpublished = new ArrayList<>();

    private volatile Journal local = Journal.EMPTY;
    private volatile Map<String, String> skipped = Map.of();
    private boolean started;
    private boolean closed;

    ChangeService(
            RuleCatalog catalog, @Nullable ChangeStore store, List<String> skipKeys, Consumer<Version> publisher) {
        this.engine = catalog.engine;
        this.applier = new ChangeApplier(catalog, skipKeys);
        this.clock = new ExpiryClock(engine.time());
        this.store = store;
        this.stored = new StoredJournal(store, applier, this::supersedeLocalChanges, unpublished::add);
        this.publisher = publisher;
        ChangeRequest code = new ChangeRequest("code", null, null, false);
        engine.routeChangesTo((key, value) -> change(Collections.singletonMap(key, value), code));
    }

    /** Applies the stored changes, all or none. Throws {@code SettingsException} with the cause. */
    public void load() {
        runLocked(() -> {
            try {
                stored.pull(clock.now());
                stored.noteSuccess();
            } catch (ChangeStore.Unavailable e) {
                stored.noteFailure(e);
            } catch (RuntimeException e) {
                throw new SettingsException(List.of("resilience.store (" + store + ") cannot be used: " + e.getMessage()
                        + "\nIt was left as it is. Fix it, or rename it to start with no changes."));
            }
            applier.checkStored(folded(stored.journal()).get(0), clock.now(), String.valueOf(store));
            applyJournals();
        });
    }

    /** The last step of start-up. All guards and sections exist now, so changes that are still skipped are reported. */
    public void start() {
        load();
        runLocked(() -> started = true);
        skipped.forEach(this::reportSkipped);
        // Code and lazy beans can add a guard at any time.
        engine.afterDefine(() -> {
            if (count() > 0) {
                runLocked(this::applyJournals);
            }
        });
        if (store != null) {
            store.watch(this::sync);
        }
    }

    /**
     * Changes settings, all or none. A null value drops the change to that key.
     *
     * @throws IllegalArgumentException if the change is invalid
     * @throws VersionConflict if the request names a version that is not the latest
     * @throws ChangeStore.Unavailable if it could not be stored, or the store did not confirm it
     */
    public Version change(Map<String, @Nullable String> values, ChangeRequest request) {
        String action = values.values().stream().allMatch(Objects::isNull) ? "reset" : "change";
        return write(action, request, editor -> editor.edits(values, request));
    }

    /** Adds entries to a list, and leaves its other entries as they are. It throws as {@link #change} does. */
    public Version add(String key, String entries, ChangeRequest request) {
        return write("add", request, editor -> editor.entryEdits(key, entries, true, request));
    }

    /** Removes entries from a list, also ones that were configured. It throws as {@link #change} does. */
    public Version remove(String key, String entries, ChangeRequest request) {
        return write("remove", request, editor -> editor.entryEdits(key, entries, false, request));
    }

    /**
     * The result of an undo.
     *
     * @param later the later versions that changed the same settings, which stay
     */
    public record Undone(Version version, List<Map<String, Object>> later) {}

    /** Undoes only this version, as a new version. It throws as {@link #change} does. */
    public Undone undo(long version, ChangeRequest request) {
        List<Map<String, Object>> later = new ArrayList<>();
        Version written = write(request, editor -> {
            later.clear();
            later.addAll(new UndoHistory(editor.base(), editor.now()).later(version));
            return editor.undo(version, request);
        });
        return new Undone(written, later);
    }

    /** Returns to a version in the history, as a new version. It throws as {@link #change} does. */
    public Version rollback(long version, ChangeRequest request) {
        return write("rollback", request, editor -> editor.editsBackTo(version, request));
    }

    RuleCatalog catalog() {
        return applier.catalog();
    }

    /** Replaces the stated settings that the changes override, for all of these owners or for none. */
    void restate(Map<LiveSettings<?>, Map<String, SettingValue>> stated, SettingsTree tree) {
        runLocked(() -> {
            List<Version.Edit> edits = applier.restate(stated, tree, folded(stored.journal(), local), clock.now());
            if (!edits.isEmpty()) {
                commit(editor(true).refresh(edits));
            }
            applyJournals();
        });
    }

    private Version write(String action, ChangeRequest request, Function<JournalEditor, Map<String, Change>> editsOf) {
        return write(request, editor -> editor.record(action, request.by(), request.reason(), editsOf.apply(editor)));
    }

    private Version write(ChangeRequest request, Function<JournalEditor, Journal> edit) {
        Long expected = request.ifVersion();
        boolean localOnly = store == null || request.local();
        return locked(() -> {
            try {
                for (int attempt = 0; attempt < MAX_WRITE_ATTEMPTS; attempt++) {
                    if (!localOnly) {
                        pullOrRefuse();
                    }
                    JournalEditor editor = editor(localOnly);
                    long latest = editor.base().version();
                    if (expected != null && expected != latest) {
                        throw new VersionConflict(
                                expected, latest, new JournalView(editor.base(), editor.now()).versionsAfter(expected));
                    }
                    // Only a change that someone asked for migrates the document.
                    Journal next = edit.apply(editor).inFormat(Journal.LATEST_FORMAT);
                    JournalLimits.check(editor.base(), next, next.latestKeys());
                    checkRequest(next, localOnly);
                    if (commitOrRefuse(next)) {
                        return next.latest();
                    }
                }
                throw new ChangeStore.Unavailable("Too many other writers are changing the store. Try again.", null);
            } finally {
                applyJournals();
            }
        });
    }

    /**
     * Validates a request. Changes that this instance skips are left out. Otherwise two invalid changes to one guard
     * would each prevent the other from being reset.
     */
    private void checkRequest(Journal next, boolean localOnly) {
        Set<String> keys = next.latestKeys().stream().map(EntryKey::setting).collect(Collectors.toSet());
        Set<String> ignored = new HashSet<>(skipped.keySet());
        ignored.removeAll(keys);
        Set<String> superseded = Set.copyOf(EntryKey.overlapping(local.active().keySet(), next.latestKeys()));
        List<Journal> journals = (localOnly ? folded(stored.journal(), next) : folded(next, local.without(superseded)))
                .stream().map(journal -> journal.without(ignored)).toList();
        if (!localOnly) {
            // Other instances, and this one after a restart, have none of the local changes.
            applier.checkRequest(keys, journals.subList(0, 1), clock.now());
        }
        applier.checkRequest(keys, journals, clock.now());
    }

    private List<Journal> folded(Journal... journals) {
        return ListEntries.fold(applier.resolver(), List.of(journals), clock.now());
    }

    private JournalEditor editor(boolean localOnly) {
        return localOnly
                ? new JournalEditor(
                        applier.resolver(), local, folded(stored.journal()).get(0), clock.now())
                : new JournalEditor(applier.resolver(), stored.journal(), null, clock.now());
    }

    private boolean commit(Journal next) {
        if (next.latest().local()) {
            local = next;
        } else if (!stored.push(next)) {
            return false;
        }
        unpublished.add(next.latest());
        return true;
    }

    private void pullOrRefuse() {
        try {
            stored.pull(clock.now());
            stored.noteSuccess();
        } catch (RuntimeException e) {
            stored.noteFailure(e);
            throw refusal(e);
        }
    }

    private boolean commitOrRefuse(Journal next) {
        try {
            return commit(next);
        } catch (ChangeStore.Unavailable unknown) {
            throw unknown;
        } catch (RuntimeException e) {
            throw refusal(e);
        }
    }

    private static ChangeStore.Unavailable refusal(RuntimeException failure) {
        return new ChangeStore.Unavailable(
                "The change is refused, because the store failed: " + failure.getMessage()
                        + ". To make it on this instance only, send \"local\":true.",
                failure);
    }

    /**
     * The latest change to a setting wins, so a stored change ends a local change to the same setting. The removal of a
     * created rule or limit ends all local changes to it.
     */
    private void supersedeLocalChanges(Journal before, Journal after) {
        if (local.active().isEmpty()) {
            return;
        }
        List<Journal.Step> steps = after.stepsSince(before);
        Set<String> superseded = local.supersededBy(steps);
        List<String> leftovers =
                new RuleEdits(applier.catalog(), local.without(superseded), after, clock.now()).leftoversAfter(steps);
        Map<String, Change> resets = Stream.concat(superseded.stream(), leftovers.stream())
                .collect(Collectors.toMap(key -> key, key -> Change.NONE));
        if (!resets.isEmpty()) {
            commit(editor(true).record("superseded", after.latest().by(), null, Journal.byKey(resets)));
        }
    }

    /** Reads the store and records expiries. Any instance may record an expiry: the first write wins. */
    private void sync() {
        runLocked(() -> {
            // A change expires on time, even if the store is failing.
            applyJournals();
            try {
                expire(editor(true));
                stored.pull(clock.now());
                expire(editor(false));
                stored.noteSuccess();
            } catch (RuntimeException e) {
                stored.noteFailure(e);
            }
            applyJournals();
        });
    }

    private void expire(JournalEditor editor) {
        Map<String, Change> edits = editor.base().expired(editor.now());
        if (!edits.isEmpty() && !closed && !commit(editor.record("expiry", "system", null, edits))) {
            stored.pull(clock.now());
        }
    }

    /** Why the store could not be used when it was last tried, or null. */
    public @Nullable String storeFailure() {
        return stored.failure();
    }

    /** Applies the journals, and sets the timer for the next expiry, or to settle an unconfirmed write. */
    private void applyJournals() {
        Instant now = clock.now();
        Map<String, String> before = skipped;
        skipped = applier.apply(folded(stored.journal(), local), now);
        skipped.forEach((key, why) -> {
            if (started && !before.containsKey(key)) {
                reportSkipped(key, why);
            }
        });
        Stream<Instant> due = Stream.concat(stored.journal().expiries(), local.expiries());
        clock.wakeAt(
                Stream.concat(due, stored.unconfirmed() == null ? Stream.empty() : Stream.of(now))
                        .filter(time -> !closed),
                now,
                this::sync);
    }

    private void reportSkipped(String key, String why) {
        engine.publish(Event.Type.STATE_CHANGED, "changes", "skipping the stored change to " + key + ": " + why, null);
    }

    /**
     * Runs the step under the lock. Listeners are application code, so new versions are published after it is released.
     */
    private <T> T locked(Supplier<T> step) {
        lock.lock();
        try {
            return step.get();
        } finally {
            List<Version> versions = List.copyOf(unpublished);
            unpublished.clear();
            lock.unlock();
            versions.forEach(publisher);
        }
    }

    private void runLocked(Runnable step) {
        locked(() -> {
            step.run();
            return true;
        });
    }

    /** Describes which instances a change reaches, and how long it lasts. */
    public String scope(boolean localOnly) {
        return localOnly || store == null ? LOCAL_SCOPE : store.scope();
    }

    /** The latest version of the history that a write goes to, with or without {@code local}. */
    public long version(boolean localOnly) {
        return (localOnly || store == null ? local : stored.journal()).version();
    }

    /** How many settings are changed, including those that are skipped. */
    public int count() {
        return stored.journal().active().size() + local.active().size();
    }

    /** How many settings are changed on this instance alone. */
    public int localCount() {
        return local.active().size();
    }

    /** The stored changes that this instance skips, each with its cause. */
    public Map<String, String> skipped() {
        return skipped;
    }

    /** The latest version, the active changes, those that are skipped, and the history, newest first. */
    public Map<String, Object> describe() {
        Journal shared = stored.journal();
        Journal own = local;
        Version unconfirmed = stored.unconfirmed();
        Instant now = clock.now();
        JournalView sharedView = new JournalView(shared, now);
        JournalView ownView = new JournalView(own, now);
        return JournalFormat.map(
                "version", (store == null ? own : shared).version(),
                "localVersion", own.version(),
                "scope", scope(false),
                "changes",
                        Stream.concat(sharedView.changes(false), ownView.changes(true))
                                .toList(),
                "skipped", skipped,
                "unconfirmed", unconfirmed == null ? null : unconfirmed.toMap(),
                "history", JournalView.history(sharedView, ownView));
    }

    @Override
    public void close() {
        runLocked(() -> {
            closed = true;
            applyJournals();
        });
    }
}
