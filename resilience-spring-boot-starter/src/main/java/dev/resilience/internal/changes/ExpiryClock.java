package dev.resilience.internal.changes;

import dev.resilience.core.TimeSource;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.stream.Stream;

/** The time that changes expire by, and the one timer for the next of them. One thread at a time uses it. */
final class ExpiryClock {
    private static final Duration RETRY = Duration.ofSeconds(1);

    private final TimeSource time;
    private Instant origin = Instant.MIN;
    private Runnable cancel = () -> {};

    ExpiryClock(TimeSource time) {
        this.time = time;
    }

    /** The wall clock, which a restart and other instances share, except that it never falls behind the timer. */
    Instant now() {
        long nanos = time.nanos();
        Instant byWall = Instant.now().minusNanos(nanos);
        origin = byWall.isAfter(origin) ? byWall : origin;
        return origin.plusNanos(nanos);
    }

    /** Moves the timer to the first expiry. One that has passed could not be stored, and is tried again shortly. */
    void wakeAt(Stream<Instant> expiries, Instant now, Runnable task) {
        cancel.run();
        expiries.map(expiry -> expiry.isAfter(now) ? Duration.between(now, expiry) : RETRY)
                .min(Comparator.naturalOrder())
                .ifPresent(wait -> cancel = time.schedule(wait.toNanos(), () -> time.execute(task)));
    }
}
