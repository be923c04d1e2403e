package dev.resilience.core.internal.overload;

import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Tracks which callers are heavy, with many requests in the service, and which recently used a P0 feature. Callers are
 * hashed into tables of a fixed size. A collision changes only the order of two waiters.
 */
final class CallerTable {
    /** A browser opens six connections to a host, so one person does not send more requests at once than this. */
    private static final int MANY_REQUESTS = 8;

    /** The longest that a person takes between two steps of a purchase, in ticks of about a second. */
    private static final int RECENT_TICKS = 120;

    private static final int TICK_BITS = 30;
    private static final int SLOT_BITS = 15;

    private final AtomicIntegerArray requests = new AtomicIntegerArray(1 << SLOT_BITS);

    /** A caller's hash in the high half, and the tick at which it was served in the low half. */
    private final AtomicLongArray served = new AtomicLongArray(1 << SLOT_BITS);

    /** Fibonacci hashing. */
    private static int slot(String caller) {
        return (caller.hashCode() * 0x9E3779B9) >>> (Integer.SIZE - SLOT_BITS);
    }

    void count(@Nullable String caller, int change) {
        if (caller != null) {
            requests.addAndGet(slot(caller), change);
        }
    }

    boolean isHeavy(@Nullable String caller) {
        return caller != null && requests.get(slot(caller)) > MANY_REQUESTS;
    }

    void noteServed(@Nullable String caller, long now) {
        if (caller != null) {
            served.lazySet(slot(caller), (long) caller.hashCode() << Integer.SIZE | Integer.toUnsignedLong(tick(now)));
        }
    }

    boolean wasServed(@Nullable String caller, long now) {
        if (caller == null) {
            return false;
        }
        long entry = served.get(slot(caller));
        return (int) (entry >> Integer.SIZE) == caller.hashCode() && tick(now) - (int) entry < RECENT_TICKS;
    }

    private static int tick(long nanos) {
        return (int) (nanos >> TICK_BITS);
    }
}
