package dev.resilience.internal.changes;

import dev.resilience.core.TimeSource;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.stream.Stream;

/** The clock by which changes expire, and the timer for the next expiry. Only {@link #now} is thread-safe. */
final class ExpiryClock {
    private static final Duration RETRY = Duration.ofSeconds(1);

    /** An edited document may hold a time that is too far away to count in nanoseconds. */
    private static final Duration MAX_WAIT = Duration.ofDays(100 * 365);

    private final TimeSource time;
    private Instant origin = Instant.MIN;
    private Runnable cancel = () -> {};

    ExpiryClock(TimeSource time) {
        this.time = time;
    }

    /**
     * Wall-clock time, which is comparable across restarts and instances. It is adjusted so that it never falls behind
     * the monotonic clock of the timer.
     */
    synchronized Instant now() {
        long nanos = time.nanos();
        Instant byWall = Instant.now().minusNanos(nanos);
        origin = byWall.isAfter(origin) ? byWall : origin;
        return origin.plusNanos(nanos);
    }

    /**
     * Sets the timer to the earliest time. A time in the past stands for a write that failed, which is retried shortly.
     */
    void wakeAt(Stream<Instant> times, Instant now, Runnable task) {
        cancel.run();
        times.filter(now.plus(MAX_WAIT)::isAfter)
                .map(due -> due.isAfter(now) ? Duration.between(now, due) : RETRY)
                .min(Comparator.naturalOrder())
                .ifPresent(wait -> cancel = time.schedule(wait.toNanos(), () -> time.execute(task)));
    }
}
