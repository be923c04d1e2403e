package dev.resilience.core;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The time by which the current work must end. It can be read from any thread. */
public interface Deadline {
    /** The earliest deadline of the guarded calls that this thread is in or works for. Empty if there is none. */
    static Optional<Deadline> current() {
        return Providers.INSTANCE.currentDeadline();
    }

    /** The time left, and zero once it has passed. */
    default Duration remaining() {
        return Duration.ofNanos(remainingNanos());
    }

    /** As {@link #remaining}, in nanoseconds. */
    long remainingNanos();

    /** Whether the deadline has passed. */
    default boolean isExpired() {
        return remainingNanos() == 0;
    }

    /** Creates, but does not throw, the exception that reports this deadline as passed. The cause may be null. */
    DeadlineExceededException exceeded(@Nullable Throwable cause);
}
