package dev.resilience.core.internal.gate;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A concurrency limit, with waiters that are served by rank and then in order of arrival. While no call waits, entering
 * and leaving take no lock. It never blocks: each waiter has a signal for its driver to wait on.
 *
 * <p>No wake-up is lost. A waiter is counted before it looks for a permit, and a call that leaves frees its permit
 * before it looks for waiters.
 */
public class Gate<W extends Gate.Waiter> {
    /** One place in the queue. It is used once. */
    public static class Waiter {
        /** A lower rank is served first. */
        public final int rank;

        /** How many permits must stay free when this waiter takes one. */
        public final int reserve;

        /** Completes when the waiter is admitted or dismissed. Its driver also completes it when its time is up. */
        public final CompletableFuture<@Nullable Void> signal = new CompletableFuture<>();

        long arrival = Long.MAX_VALUE;
        boolean admitted;

        public Waiter(int rank, int reserve) {
            this.rank = rank;
            this.reserve = reserve;
        }

        /** Its number in the order of arrival. Until it joins, it is the last. */
        public final long arrival() {
            return arrival;
        }
    }

    /** Guarded by this gate's monitor, which is never held while a signal completes. */
    protected final NavigableSet<W> waiters =
            new TreeSet<>(Comparator.<W>comparingInt(waiter -> waiter.rank).thenComparingLong(Waiter::arrival));

    private final List<W> toSignal = new ArrayList<>(0);
    private final AtomicInteger inside = new AtomicInteger();
    private volatile int limit;
    private volatile int waiting;
    private long arrivals;

    public Gate(int limit) {
        this.limit = limit;
    }

    public final int limit() {
        return limit;
    }

    public final int inside() {
        return inside.get();
    }

    public final int waiting() {
        return waiting;
    }

    /** Takes a permit if nobody waits, and if that leaves the reserve free. */
    public final boolean tryEnter(int reserve) {
        return waiting == 0 && take(reserve);
    }

    /** Takes a permit whatever the limit is. */
    public final void forceEnter() {
        inside.incrementAndGet();
    }

    private boolean take(int reserve) {
        int most = Math.max(1, limit - reserve);
        for (int now = inside.get(); now < most; now = inside.get()) {
            if (inside.compareAndSet(now, now + 1)) {
                return true;
            }
        }
        return false;
    }

    public final void release() {
        inside.decrementAndGet();
        if (waiting > 0) {
            update(() -> {});
        }
    }

    public final void setLimit(int next) {
        limit = next;
        if (waiting > 0) {
            update(() -> {});
        }
    }

    /** Joins the queue. The signal may be complete on return. {@link #endWait} must follow, once. */
    public final void join(W waiter) {
        update(() -> {
            waiter.arrival = arrivals++;
            waiters.add(waiter);
            waiting = waiters.size();
            onJoin(waiter);
            serve();
            if (!waiter.admitted) {
                afterJoin(waiter);
            }
        });
    }

    /** Leaves the queue if still in it. Returns whether the waiter was admitted, and so has a permit to release. */
    public final boolean endWait(W waiter) {
        synchronized (this) {
            if (!waiters.contains(waiter)) {
                return waiter.admitted;
            }
        }
        update(() -> remove(waiter)); // Its reserve may have held up those behind it.
        synchronized (this) {
            return waiter.admitted;
        }
    }

    /** Makes a change under the lock, serves the waiters that now fit, and signals those that have left the queue. */
    protected final void update(Runnable change) {
        List<W> signalled;
        synchronized (this) {
            change.run();
            serve();
            signalled = List.copyOf(toSignal);
            toSignal.clear();
        }
        signalled.forEach(waiter -> waiter.signal.complete(null));
    }

    private void serve() {
        while (!waiters.isEmpty() && inside.get() < limit) {
            W next = next();
            if (!take(reserveOf(next))) {
                next = overtaker(next);
                if (next == null || !take(reserveOf(next))) {
                    return;
                }
            }
            next.admitted = true;
            remove(next);
            toSignal.add(next);
        }
    }

    /** Makes a waiter leave without a permit. It is for use inside {@link #update} and the hooks. */
    protected final void dismiss(W waiter) {
        remove(waiter);
        toSignal.add(waiter);
    }

    private void remove(W waiter) {
        if (waiters.remove(waiter)) {
            waiting = waiters.size();
            onLeave(waiter, waiter.admitted);
        }
    }

    // The hooks below run under the lock.

    /** The waiter to serve next. There is at least one. */
    protected W next() {
        return waiters.first();
    }

    /** How many permits must stay free if this waiter takes one now. */
    protected int reserveOf(W waiter) {
        return waiter.reserve;
    }

    /** The waiter to serve in place of one whose reserve is not free, if any. */
    protected @Nullable W overtaker(W blocked) {
        return null;
    }

    /** Runs when a newcomer could not be served at once. */
    protected void afterJoin(W waiter) {}

    protected void onJoin(W waiter) {}

    protected void onLeave(W waiter, boolean admitted) {}
}
