package dev.resilience.core.internal.overload;

import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import org.jspecify.annotations.Nullable;

/** One admitted call. While a nested call runs, the time and the load are that call's, not this one's. */
final class Ticket {
    private static final AtomicLongFieldUpdater<Ticket> STATE =
            AtomicLongFieldUpdater.newUpdater(Ticket.class, "state");
    private static final int NESTED_BITS = 20;
    private static final long NESTED = (1L << NESTED_BITS) - 1;
    private static final long FINISHED = -1;

    final Route route;
    /** Whether this call, or one around it, was let in on the strength of a priority. */
    final boolean ranked;

    private final @Nullable Ticket parent;
    private final Calibration.@Nullable Sample sample;
    private final long start;
    /**
     * Low bits: the nested calls now running. High bits, in microseconds: while there are none, the time that nested
     * calls have taken; otherwise the time that this call has taken itself. Each is the age less the other.
     */
    private volatile long state;

    Ticket(Route route, boolean ranked, @Nullable Ticket parent, Calibration.@Nullable Sample sample, long now) {
        this.route = route;
        this.ranked = ranked;
        this.sample = sample;
        this.start = now;
        this.parent = parent != null && parent.nest(1, now) ? parent : null;
        route.inFlight.incrementAndGet();
    }

    /** Whether the call is in its route's count at this moment. */
    boolean working() {
        return (state & NESTED) == 0;
    }

    /** Ends the call, and ignores a repeat. Only a call that was answered shows how long the work takes. */
    void finish(boolean answered, long now) {
        long last = STATE.getAndSet(this, FINISHED);
        if (last == FINISHED) {
            return;
        }
        long nanos = (last >>> NESTED_BITS) * 1000;
        if ((last & NESTED) == 0) {
            route.inFlight.decrementAndGet();
            nanos = now - start - nanos;
        }
        route.record(answered, nanos);
        if (sample != null) {
            sample.finish(answered, nanos);
        }
        if (parent != null) {
            parent.nest(-1, now);
        }
    }

    private boolean nest(int change, long now) {
        while (true) {
            long last = state;
            long before = last & NESTED;
            long after = before + change;
            if (last == FINISHED || after == NESTED) {
                return false;
            }
            boolean handover = before == 0 || after == 0;
            long micros = last >>> NESTED_BITS;
            if (handover) {
                micros = Math.max(0, (now - start) / 1000 - micros);
            }
            if (STATE.compareAndSet(this, last, micros << NESTED_BITS | after)) {
                if (handover) {
                    route.inFlight.addAndGet(-change);
                }
                return true;
            }
        }
    }
}
