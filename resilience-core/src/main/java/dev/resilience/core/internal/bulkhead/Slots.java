package dev.resilience.core.internal.bulkhead;

import dev.resilience.core.Priority;
import dev.resilience.core.internal.gate.Gate;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A bulkhead's gates: one for calls with no key, and one for each key that has calls in progress or waiting. So memory
 * is bounded by the number of calls.
 */
final class Slots {
    /**
     * The places for waiters that all keys share. A queue may grow only while it is shorter than the number of free
     * places (a dynamic threshold). So one key gets at most half of them, and no waiter is evicted for another.
     */
    private static final int SHARED_PLACES = 20_000;

    /** Every key may have this many waiters, however many others are flooded. */
    private static final int OWN_PLACES = 32;

    /** One key's gate. */
    final class KeyGate extends Gate<Gate.Waiter> {
        private final @Nullable String key;

        /** The calls that have opened it. Only the map's {@code compute} changes this. */
        private int users;

        private KeyGate(@Nullable String key) {
            super(limit);
            this.key = key;
        }

        /** Joins the queue, unless it is full. */
        @Nullable
        Waiter tryJoin(Priority priority) {
            if (waiting() >= Math.max(OWN_PLACES, SHARED_PLACES - waitingInAll.get())) {
                return null;
            }
            Waiter waiter = new Waiter(priority.ordinal(), 0);
            join(waiter);
            return waiter;
        }

        @Override
        protected void onJoin(Waiter waiter) {
            waitingInAll.incrementAndGet();
        }

        @Override
        protected void onLeave(Waiter waiter, boolean admitted) {
            waitingInAll.decrementAndGet();
        }

        /** Ends the use that {@link Slots#open} began. */
        void close() {
            if (key != null) {
                keyed.compute(key, (same, gate) -> --users == 0 ? null : gate);
            }
        }
    }

    private final Map<String, KeyGate> keyed = new ConcurrentHashMap<>();
    private final AtomicInteger waitingInAll = new AtomicInteger();
    private final KeyGate keyless;
    private volatile int limit;

    Slots(int limit) {
        this.limit = limit;
        keyless = new KeyGate(null);
    }

    /** The key's gate, which the caller must close once it neither waits nor holds a permit. */
    KeyGate open(@Nullable String key) {
        if (key == null) {
            return keyless;
        }
        KeyGate gate = keyed.compute(key, (same, known) -> {
            KeyGate used = known != null ? known : new KeyGate(key);
            used.users++;
            return used;
        });
        if (gate.limit() != limit) { // It was created during a resize.
            gate.setLimit(limit);
        }
        return gate;
    }

    void resize(int next) {
        limit = next;
        gates().forEach(gate -> gate.setLimit(next));
    }

    private Stream<KeyGate> gates() {
        return Stream.concat(Stream.of(keyless), keyed.values().stream());
    }

    Map<String, Object> state() {
        return Map.of("running", gates().mapToInt(Gate::inside).sum(), "waiting", waitingInAll.get());
    }
}
