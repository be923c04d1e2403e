package dev.resilience.core;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Holds young timers in front of the real queue. Nearly every timeout is cancelled long before it is due, and the queue
 * would take a lock and wake its thread for each. Here a timer costs one compare-and-set to set and one to cancel. While
 * any arrive, a sweep every 10 ms moves those that are still here to the queue, so they fire as exactly as any other.
 */
final class ShortLivedTimers {
    private static final long SWEEP_NANOS = 10_000_000;

    /** A timer that is due sooner could be late for the sweep. */
    static final long SHORTEST_DELAY_NANOS = 2 * SWEEP_NANOS;

    private static final int SLOTS = 128;

    /** Keeps each slot on a cache line of its own. */
    private static final int STRIDE = 16;

    private final AtomicReferenceArray<@Nullable Young> slots = new AtomicReferenceArray<>(SLOTS * STRIDE);
    private final AtomicBoolean sweeping = new AtomicBoolean();
    private final SystemTime time;
    private volatile boolean used;

    ShortLivedTimers(SystemTime time) {
        this.time = time;
    }

    /** Returns what cancels the timer, or null if this thread's slot is taken. */
    @Nullable
    Runnable add(long due, Runnable task) {
        Young young = new Young((int) (Thread.currentThread().getId() % SLOTS) * STRIDE, due, task);
        if (!slots.compareAndSet(young.slot, null, young)) {
            return null;
        }
        if (!used) {
            used = true;
        }
        if (!sweeping.get() && sweeping.compareAndSet(false, true)) {
            time.schedule(SWEEP_NANOS, this::sweep);
        }
        return young;
    }

    /** The flag falls first: a timer that this sweep misses finds it down, and starts the next. */
    private void sweep() {
        boolean goOn = used;
        used = false;
        sweeping.set(goOn);
        for (int slot = 0; slot < slots.length(); slot += STRIDE) {
            Young young = slots.get(slot);
            if (young != null) {
                young.move();
            }
        }
        if (goOn) {
            time.schedule(SWEEP_NANOS, this::sweep);
        }
    }

    private final class Young implements Runnable {
        final int slot;
        private final long due;
        private final Runnable task;
        private @Nullable Runnable cancelMoved;

        Young(int slot, long due, Runnable task) {
            this.slot = slot;
            this.due = due;
            this.task = task;
        }

        synchronized void move() {
            if (slots.compareAndSet(slot, this, null)) {
                cancelMoved = time.schedule(due - time.nanos(), task);
            }
        }

        /** Cancels. */
        @Override
        public void run() {
            if (!slots.compareAndSet(slot, this, null)) {
                synchronized (this) {
                    if (cancelMoved != null) {
                        cancelMoved.run();
                    }
                }
            }
        }
    }
}
