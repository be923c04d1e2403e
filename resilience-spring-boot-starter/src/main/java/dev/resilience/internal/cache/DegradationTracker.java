package dev.resilience.internal.cache;

import dev.resilience.core.Guard;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Call;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Tells computations that a feature was degraded while they ran. A call that has its context marks its
 * {@link DegradationScope}. But context does not follow work to every thread: a parallel stream, for example, loses it.
 * So for work that belongs to no request, the tracker also records the outermost class known to be involved. A
 * computation can then check whether it depends on that class.
 */
public final class DegradationTracker {
    /**
     * A logical clock. It is odd from a degradation until the next computation begins, and then even. So a series of
     * degradations only reads it, and causes no contention.
     */
    private final AtomicLong epoch = new AtomicLong();

    /** It has at most one entry for each class with a guarded or cached method. */
    private final Map<Class<?>, Long> latestEvent = new ConcurrentHashMap<>();

    /** Marks the scopes around a call that was degraded. */
    public void record(Call call) {
        DegradationScope.markAround(call);
        Object target = call.target();
        if (call.request() == null && target != null) {
            DegradationScope scope = call.attached(DegradationScope.class);
            Class<?> source = scope != null
                    ? scope.outermostClass()
                    : target instanceof Guard ? Resilience.class : target.getClass();
            long now = advanceTo(1);
            if (latestEvent.getOrDefault(source, 0L) < now) {
                latestEvent.merge(source, now, Math::max);
            }
        }
    }

    /** The current position in the sequence of events, for {@link #sourcesSince}. */
    long position() {
        return advanceTo(0);
    }

    private long advanceTo(int parity) {
        long now = epoch.get();
        if ((now & 1) == parity) {
            return now;
        }
        epoch.compareAndSet(now, now + 1); // If this fails, another thread has taken the same step.
        return now + 1;
    }

    /**
     * The classes in which a feature was degraded outside any request since that position. Guarded lambdas are listed
     * as {@link Resilience}.
     */
    List<Class<?>> sourcesSince(long position) {
        if (epoch.get() == position) {
            return List.of();
        }
        return latestEvent.entrySet().stream()
                .filter(entry -> entry.getValue() > position)
                .<Class<?>>map(Map.Entry::getKey)
                .toList();
    }
}
