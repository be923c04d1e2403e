package dev.resilience.internal.changes;

import dev.resilience.changes.ChangeStore;
import dev.resilience.changes.Version;
import dev.resilience.core.Event;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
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
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * The one way in which settings change at run time: validate, store, apply, publish.
 *
 * <p>What is in force follows from two journals and the time. The stored journal is shared with whoever else uses the
 * store; the local one lies over it and ends with this instance. With no store, every change is local.
 */
public final class ChangeService implements AutoCloseable {
    private static final Log LOG = LogFactory.getLog(ChangeService.class);
    private static final String LOCAL = "Changes are for this instance only, and end with it.";
    private static final int ATTEMPTS = 50;

    private final Engine engine;
    private final ChangeApplier owners;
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
    private boolean storeFailing;

    ChangeService(Engine engine, @Nullable ChangeStore store, List<String> setAside, Consumer<Version> publisher) {
        this.engine = engine;
        this.owners = new ChangeApplier(engine, setAside);
        this.clock = new ExpiryClock(engine.time());
        this.store = store;
        this.stored = new StoredJournal(store, owners, this::endTrials);
        this.publisher = publisher;
        ChangeRequest code = new ChangeRequest("code", null, null, false);
        engine.routeChangesTo((key, value) -> change(Collections.singletonMap(key, value), code));
    }

    /** Puts the stored changes in force, all or none. Throws {@code SettingsException} with the cause. */
    public void load() {
        locked(() -> {
            try {
                pull();
            } catch (ChangeStore.Unavailable e) {
                warn(e);
            } catch (RuntimeException e) {
                throw new SettingsException(List.of("resilience.store (" + store + ") cannot be used: " + e.getMessage()
                        + "\nIt was left as it is. Fix it, or rename it to start with no changes."));
            }
            owners.checkStored(stored.journal(), clock.now(), String.valueOf(store));
            return settle();
        });
    }

    /** The last step of start-up. Every owner exists now, so what is still skipped is reported. */
    public void start() {
        load();
        locked(() -> started = true);
        skipped.forEach(this::report);
        // Code and lazy beans can add a guard at any time.
        engine.watch(added -> {
            if (!skipped.isEmpty()) {
                locked(this::settle);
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
     * @throws ChangeStore.Unavailable if it could not be stored
     */
    public Version change(Map<String, @Nullable String> values, ChangeRequest intent) {
        String action = values.values().stream().allMatch(Objects::isNull) ? "reset" : "change";
        return write(action, intent, draft -> draft.edits(values, intent));
    }

    /** Returns to a kept version, as a new version. It throws as {@link #change} does. */
    public Version rollback(long version, ChangeRequest intent) {
        return write("rollback", intent, draft -> draft.editsBackTo(version, intent));
    }

    /** Replaces what is stated beneath the changes, for all of these owners or none. */
    void restate(Map<LiveSettings<?>, Map<String, SettingValue>> stated) {
        locked(() -> {
            owners.validate(stated, List.of(stored.journal(), local), clock.now());
            List<Version.Edit> edits = owners.restate(stated);
            if (!edits.isEmpty()) {
                commit(draft(true).refresh(edits));
            }
            return settle();
        });
    }

    private Version write(String action, ChangeRequest intent, Function<JournalEditor, Map<String, Change>> plan) {
        boolean here = store == null || intent.local();
        return locked(() -> {
            try {
                for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
                    if (!here) {
                        orRefuse(this::pull);
                    }
                    JournalEditor draft = draft(here);
                    Map<String, Change> edits = plan.apply(draft);
                    Journal next = draft.record(action, intent.by(), intent.reason(), edits);
                    vet(edits.keySet(), next, here);
                    if (orRefuse(() -> commit(next))) {
                        return next.latest();
                    }
                }
                throw new ChangeStore.Unavailable("Too many others are writing. Try again.", null);
            } finally {
                settle();
            }
        });
    }

    /** What is skipped here is left out, or two such changes to one guard would each forbid resetting the other. */
    private void vet(Set<String> keys, Journal next, boolean here) {
        Set<String> aside = new HashSet<>(skipped.keySet());
        aside.removeAll(keys);
        Journal shared = (here ? stored.journal() : next).without(aside);
        if (!here) {
            // Other instances, and this one after a restart, have none of the local changes.
            owners.vet(keys, List.of(shared), clock.now());
        }
        owners.vet(keys, List.of(shared, (here ? next : local.without(keys)).without(aside)), clock.now());
    }

    private JournalEditor draft(boolean here) {
        return here
                ? new JournalEditor(owners, local, stored.journal(), clock.now())
                : new JournalEditor(owners, stored.journal(), null, clock.now());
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

    private boolean pull() {
        stored.pull(clock.now());
        return true;
    }

    private static boolean orRefuse(Supplier<Boolean> step) {
        try {
            return step.get();
        } catch (RuntimeException e) {
            throw new ChangeStore.Unavailable(
                    "The change is refused, because the store failed: " + e.getMessage()
                            + ". To make it on this instance only, send \"local\":true.",
                    e);
        }
    }

    /** The latest word on a setting wins, so a stored change ends a local trial of the same setting. */
    private void endTrials(Journal before, Journal after) {
        Map<String, Change> ended = local.endedBy(before, after);
        if (!ended.isEmpty()) {
            commit(draft(true).record("superseded", after.latest().by(), null, ended));
        }
    }

    /** Catches up with the store and the time. Any instance may record an expiry: the first write wins. */
    private void sync() {
        locked(() -> {
            // An expiry holds on time, whatever the store does.
            settle();
            try {
                expire(draft(true));
                pull();
                expire(draft(false));
                storeFailing = false;
            } catch (RuntimeException e) {
                warn(e);
            }
            return settle();
        });
    }

    private void expire(JournalEditor draft) {
        Map<String, Change> edits = draft.base().expired(draft.now());
        if (!edits.isEmpty() && !closed && !commit(draft.record("expiry", "system", null, edits))) {
            pull();
        }
    }

    private void warn(RuntimeException e) {
        if (!storeFailing) {
            LOG.warn("The store of changes failed. The changes in force stay so: " + e.getMessage());
        }
        storeFailing = true;
    }

    /** Puts the journals in force, and sets the timer for the next expiry. */
    private boolean settle() {
        Instant now = clock.now();
        Map<String, String> before = skipped;
        skipped = owners.apply(List.of(stored.journal(), local), now);
        skipped.forEach((key, why) -> {
            if (started && !before.containsKey(key)) {
                report(key, why);
            }
        });
        clock.wakeAt(
                Stream.concat(stored.journal().expiries(), local.expiries()).filter(expiry -> !closed),
                now,
                this::sync);
        return true;
    }

    private void report(String key, String why) {
        engine.publish(Event.Type.STATE_CHANGED, "changes", "skipping the stored change to " + key + ": " + why, null);
    }

    /** Listeners are users' code, so they run once the lock is free. */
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

    /** How far a change reaches, and how long it lasts. */
    public String scope(boolean here) {
        return here || store == null ? LOCAL : store.scope();
    }

    /** How many settings are changed, those that are skipped included. */
    public int count() {
        return stored.journal().inForce().size() + local.inForce().size();
    }

    /** The stored changes that do not hold here, with the cause. */
    public Map<String, String> skipped() {
        return skipped;
    }

    /** The latest version, the changes in force, those that are skipped, and the history, newest first. */
    public Map<String, Object> describe() {
        Journal shared = stored.journal();
        Journal own = local;
        return JournalFormat.map(
                "version", (store == null ? own : shared).version(),
                "scope", scope(false),
                "changes",
                        Stream.concat(shared.describe(false), own.describe(true))
                                .toList(),
                "skipped", skipped,
                "history", shared.history(own));
    }

    @Override
    public void close() {
        locked(() -> {
            closed = true;
            return settle();
        });
    }
}
