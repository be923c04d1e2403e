package dev.resilience.core;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The time by which the current work must end. */
public interface Deadline {
    /** The nearest deadline of the guarded calls that this thread is in, or works for. */
    static Optional<Deadline> current() {
        return Providers.INSTANCE.currentDeadline();
    }

    /** The time left, and zero once it has passed. */
    default Duration remaining() {
        return Duration.ofNanos(remainingNanos());
    }

    long remainingNanos();

    default boolean isExpired() {
        return remainingNanos() == 0;
    }

    /** The exception that says this deadline has passed. */
    DeadlineExceededException exceeded(@Nullable Throwable cause);
}
