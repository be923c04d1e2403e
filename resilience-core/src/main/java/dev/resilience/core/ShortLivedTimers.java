package dev.resilience.core;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Holds new timers before they enter the scheduler's queue. Nearly every timeout is cancelled long before it is due,
 * and the queue would take a lock and wake its thread for each. Here a timer costs one compare-and-set to add and one
 * to cancel. While timers keep arriving, a sweep every 10 ms moves the remaining ones to the queue, so they fire as
 * precisely as any other.
 */
final class ShortLivedTimers {
    private static final long SWEEP_NANOS = 10_000_000;

    /** With a shorter delay, a timer could be due before the sweep reaches it. */
    static final long MIN_DELAY_NANOS = 2 * SWEEP_NANOS;

    /** Threads are assigned to this many rows of slots, by their id. */
    private static final int THREADS = 128;

    /** One call may have several timers, such as one for its interrupt and one for its connection. */
    private static final int SLOTS_PER_THREAD = 3;

    /** Keeps each thread's slots on a cache line of their own. */
    private static final int STRIDE = 16;

    private final AtomicReferenceArray<@Nullable Timer> slots = new AtomicReferenceArray<>(THREADS * STRIDE);
    private final AtomicBoolean sweeping = new AtomicBoolean();
    private final SystemTime time;
    private volatile boolean used;

    ShortLivedTimers(SystemTime time) {
        this.time = time;
    }

    /** Returns a task that cancels the timer, or null if this thread's slots are taken. */
    @Nullable
    Runnable add(long due, Runnable task) {
        int first = (int) (Thread.currentThread().getId() % THREADS) * STRIDE;
        int slot = first;
        while (slot < first + SLOTS_PER_THREAD - 1 && slots.get(slot) != null) {
            slot++;
        }
        Timer timer = new Timer(slot, due, task);
        if (!slots.compareAndSet(timer.slot, null, timer)) {
            return null;
        }
        if (!used) {
            used = true;
        }
        if (!sweeping.get() && sweeping.compareAndSet(false, true)) {
            time.schedule(SWEEP_NANOS, this::sweep);
        }
        return timer;
    }

    /** The flags are cleared before the scan, so a timer that the scan misses starts the next sweep itself. */
    private void sweep() {
        boolean sweepAgain = used;
        used = false;
        sweeping.set(sweepAgain);
        for (int first = 0; first < slots.length(); first += STRIDE) {
            for (int slot = first; slot < first + SLOTS_PER_THREAD; slot++) {
                Timer timer = slots.get(slot);
                if (timer != null) {
                    timer.moveToQueue();
                }
            }
        }
        if (sweepAgain) {
            time.schedule(SWEEP_NANOS, this::sweep);
        }
    }

    private final class Timer implements Runnable {
        final int slot;
        private final long due;
        private final Runnable task;
        private @Nullable Runnable cancelMoved;

        Timer(int slot, long due, Runnable task) {
            this.slot = slot;
            this.due = due;
            this.task = task;
        }

        synchronized void moveToQueue() {
            if (slots.compareAndSet(slot, this, null)) {
                cancelMoved = time.schedule(due - time.nanos(), task);
            }
        }

        /** Cancels the timer. */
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
