package dev.resilience.core;

import dev.resilience.core.internal.Ambient;
import dev.resilience.core.internal.Call;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The time by which the current work must end. */
public final class Deadline {
    private final TimeSource time;
    private final String guard;
    private final long allowed;
    private final long end;

    /** For the library's own use: a deadline that starts now. */
    public Deadline(TimeSource time, String guard, long allowedNanos) {
        this.time = time;
        this.guard = guard;
        this.allowed = allowedNanos;
        this.end = time.nanos() + allowedNanos;
    }

    /** The nearest deadline of the guarded calls that this thread is in. */
    public static Optional<Deadline> current() {
        return Optional.ofNullable(Ambient.call()).map(Call::deadline);
    }

    /** The time left, and zero once it has passed. */
    public Duration remaining() {
        return Duration.ofNanos(remainingNanos());
    }

    public long remainingNanos() {
        return Math.max(0, end - time.nanos());
    }

    public boolean isExpired() {
        return remainingNanos() == 0;
    }

    /** The exception that says this deadline has passed. */
    public DeadlineExceededException exceeded(@Nullable Throwable cause) {
        return new DeadlineExceededException(guard, Duration.ofNanos(allowed), cause);
    }
}
