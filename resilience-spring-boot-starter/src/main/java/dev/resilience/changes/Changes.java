package dev.resilience.changes;

import dev.resilience.core.Event;
import dev.resilience.core.TimeSource;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.internal.Tunable;
import dev.resilience.core.settings.SettingsException;
import dev.resilience.core.settings.Stated;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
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
public final class Changes implements AutoCloseable {
    private static final Log LOG = LogFactory.getLog(Changes.class);
    private static final String LOCAL = "Changes are for this instance only, and end with it.";
    private static final int ATTEMPTS = 50;
    private static final Duration RETRY = Duration.ofSeconds(1);

    private final Registry registry;
    private final Owners owners;
    private final TimeSource time;
    private final @Nullable ChangeStore store;
    private final Consumer<Version> publisher;
    private final ReentrantLock lock = new ReentrantLock();
    private final List<Version> unpublished = new ArrayList<>();

    private volatile Journal stored = Journal.EMPTY;
    private volatile Journal local = Journal.EMPTY;
    private volatile Map<String, String> skipped = Map.of();
    private String document = "";
    private Instant origin = Instant.MIN;
    private Runnable cancelTimer = () -> {};
    private boolean started;
    private boolean closed;
    private boolean storeFailing;

    Changes(Registry registry, @Nullable ChangeStore store, Consumer<Version> publisher) {
        this.registry = registry;
        this.owners = new Owners(registry);
        this.time = registry.engine().time();
        this.store = store;
        this.publisher = publisher;
        Intent code = new Intent("code", null, null, false);
        registry.changeThrough((key, value) -> change(Collections.singletonMap(key, value), code));
    }

    /** Puts the stored changes in force, all or none. Throws {@code SettingsException} with the cause. */
    public void load() {
        locked(() -> {
            try {
                pull();
                owners.validate(owners.of(stored.inForce().keySet()), List.of(stored), now());
            } catch (ChangeStore.Unavailable e) {
                warn(e);
            } catch (RuntimeException e) {
                throw new SettingsException(SettingsException.mistakesOf(e).stream()
                        .map(mistake -> "resilience.store (" + store + ") cannot be used: " + mistake
                                + "\nIt was left as it is. Mend it, or move it away to start with no changes.")
                        .toList());
            }
            return settle();
        });
    }

    /** The last step of start-up. Every owner exists now, so what is still skipped is reported. */
    public void start() {
        load();
        locked(() -> started = true);
        skipped.forEach(this::report);
        if (!stored.inForce().isEmpty()) {
            LOG.info("Stored changes at version " + stored.version() + ": "
                    + stored.inForce().keySet());
        }
        // Code and lazy beans can add a guard at any time.
        registry.watch(added -> {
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
    public Version change(Map<String, @Nullable String> values, Intent intent) {
        String action = values.values().stream().allMatch(Objects::isNull) ? "reset" : "change";
        return write(action, intent, draft -> draft.edits(values, intent));
    }

    /** Returns to a kept version, as a new version. It throws as {@link #change} does. */
    public Version rollback(long version, Intent intent) {
        return write("rollback", intent, draft -> draft.editsBackTo(version, intent));
    }

    /** Replaces what is stated beneath the changes, for all of these owners or none. */
    void restate(Map<Tunable<?>, Map<String, Stated>> stated) {
        locked(() -> {
            owners.validate(stated, List.of(stored, local), now());
            List<Version.Edit> edits = owners.restate(stated);
            if (!edits.isEmpty()) {
                commit(new Draft(owners, local, true, now()).refresh(edits), true);
            }
            return settle();
        });
    }

    private Version write(String action, Intent intent, Function<Draft, Map<String, Change>> plan) {
        return locked(() -> {
            try {
                for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
                    boolean here = store == null || intent.local();
                    if (!here) {
                        stored(this::pull);
                    }
                    Draft draft = new Draft(owners, here ? local : stored, here, now());
                    Map<String, Change> edits = plan.apply(draft);
                    Journal next = draft.record(action, intent.by(), intent.reason(), edits);
                    Map<Tunable<?>, Map<String, Stated>> touched = owners.of(edits.keySet());
                    if (!here) {
                        owners.validate(touched, List.of(next), now());
                    }
                    owners.validate(
                            touched, here ? List.of(stored, next) : List.of(next, without(edits.keySet())), now());
                    if (commit(next, here)) {
                        return next.latest();
                    }
                }
                throw new ChangeStore.Unavailable("Too many others are writing. Try again.", null);
            } finally {
                settle();
            }
        });
    }

    private boolean commit(Journal next, boolean here) {
        if (here) {
            local = next;
        } else if (!stored(() -> push(next))) {
            return false;
        }
        unpublished.add(next.latest());
        return true;
    }

    private static boolean stored(Supplier<Boolean> step) {
        try {
            return step.get();
        } catch (RuntimeException e) {
            throw new ChangeStore.Unavailable(
                    "The change is refused, because the store failed: " + e.getMessage()
                            + ". To make it on this instance only, send \"local\":true.",
                    e);
        }
    }

    /** Takes on what others have stored. Returns whether there was anything new. */
    private boolean pull() {
        String text = store == null ? "" : store.read();
        if (text.equals(document) && (!text.isEmpty() || stored.version() == 0)) {
            return false;
        }
        Journal found = JournalFormat.read(text);
        if (found.follows(stored)) {
            adopt(found, text);
            return true;
        }
        LOG.warn("The store has lost version " + stored.version() + ". The changes in force here are written back.");
        Journal mended = stored;
        Map<String, Change> since = found.editsAfter(stored.latest().at());
        if (!since.isEmpty()) {
            mended = new Draft(owners, stored, false, now())
                    .record("change", found.latest().by(), found.latest().reason(), since);
        }
        return replace(text, mended) || pull();
    }

    private boolean push(Journal next) {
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

    /** The latest word on a setting wins, so a stored change ends a local trial of the same setting. */
    private void adopt(Journal next, String text) {
        Map<String, Change> ended = new LinkedHashMap<>();
        next.steps().stream()
                .filter(step -> step.version().version() > stored.version()
                        && !step.version().action().equals("expiry"))
                // What was stored before this instance could first read it is older than any local change.
                .filter(step -> stored.version() > 0
                        || local.version() == 0
                        || !step.version().at().isBefore(local.latest().at()))
                .flatMap(step -> step.undo().keySet().stream())
                .filter(local.inForce()::containsKey)
                .forEach(key -> ended.put(key, Change.NONE));
        stored = next;
        document = text;
        if (!ended.isEmpty()) {
            commit(
                    new Draft(owners, local, true, now())
                            .record("superseded", next.latest().by(), null, ended),
                    true);
        }
    }

    private Journal without(Set<String> keys) {
        Map<String, Change> rest = Journal.byKey(local.inForce());
        keys.forEach(rest::remove);
        return new Journal(rest, List.of());
    }

    /** Catches up with the store and the time. Any instance may record an expiry: the first write wins. */
    private void sync() {
        locked(() -> {
            // An expiry holds on time, whatever the store does.
            settle();
            try {
                expire(true);
                pull();
                expire(false);
                storeFailing = false;
            } catch (RuntimeException e) {
                warn(e);
            }
            return settle();
        });
    }

    private void expire(boolean here) {
        Journal journal = here ? local : stored;
        Map<String, Change> edits = journal.expired(now());
        if (!edits.isEmpty()
                && !closed
                && !commit(new Draft(owners, journal, here, now()).record("expiry", "system", null, edits), here)) {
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
        Instant now = now();
        Map<String, String> before = skipped;
        skipped = owners.apply(List.of(stored, local), now);
        skipped.forEach((key, why) -> {
            if (started && !before.containsKey(key)) {
                report(key, why);
            }
        });
        cancelTimer.run();
        Stream.concat(stored.expiries(), local.expiries())
                .filter(expiry -> !closed)
                .map(expiry -> expiry.isAfter(now) ? Duration.between(now, expiry) : RETRY)
                .min(Comparator.naturalOrder())
                .ifPresent(wait -> cancelTimer = time.schedule(wait.toNanos(), () -> time.execute(this::sync)));
        return true;
    }

    private void report(String key, String why) {
        registry.engine()
                .publish(
                        Event.Type.STATE_CHANGED, "changes", "skipping the stored change to " + key + ": " + why, null);
    }

    /** The wall clock, which a restart and other instances share, except that it never falls behind the timer. */
    private Instant now() {
        long nanos = time.nanos();
        Instant byWall = Instant.now().minusNanos(nanos);
        origin = byWall.isAfter(origin) ? byWall : origin;
        return origin.plusNanos(nanos);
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
        return stored.inForce().size() + local.inForce().size();
    }

    /** The stored changes that do not hold here, with the cause. */
    public Map<String, String> skipped() {
        return skipped;
    }

    /** The latest version, the changes in force, those that are skipped, and the history, newest first. */
    public Map<String, Object> describe() {
        List<Journal> journals = List.of(stored, local);
        List<Map<String, Object>> changes = new ArrayList<>();
        for (int i = 0; i < journals.size(); i++) {
            boolean here = i == 1;
            journals.get(i).inForce().forEach((key, change) -> {
                Map<String, Object> entry = JournalFormat.map("key", key, "local", here);
                entry.putAll(JournalFormat.toMap(change));
                changes.add(entry);
            });
        }
        return JournalFormat.map(
                "version", journals.get(store == null ? 1 : 0).version(),
                "scope", scope(false),
                "changes", changes,
                "skipped", skipped,
                "history",
                        journals.stream()
                                .flatMap(journal -> journal.steps().stream())
                                .map(Journal.Step::version)
                                .sorted(Comparator.comparing(Version::at)
                                        .thenComparing(Version::version)
                                        .reversed())
                                .map(Version::toMap)
                                .toList());
    }

    @Override
    public void close() {
        locked(() -> {
            cancelTimer.run();
            return closed = true;
        });
    }
}
