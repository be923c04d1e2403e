package dev.resilience.core.internal;

import dev.resilience.core.Deadline;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.TimeSource;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import org.jspecify.annotations.Nullable;

/** One attempt's deadline, inside those of the calls around it. Every thread that works for the attempt shares it. */
public final class Span implements Deadline {
    private static final long RESULT_AFTER_COMMIT_NANOS = 1_000_000_000;
    private static final long RECHECK_NANOS = 2_000_000;

    private static final AtomicLongFieldUpdater<Span> END = AtomicLongFieldUpdater.newUpdater(Span.class, "end");

    final TimeSource time;
    /** What was written under this deadline. */
    final Writes writes;

    private final String guard;
    private final long allowed;
    private volatile long end;
    private final boolean remote;
    private final @Nullable Span outer;
    private volatile boolean lifted;
    private volatile @Nullable Span endedBy;

    /** It starts now. A {@code remote} one was supplied by a remote caller, so its end is nobody's failure here. */
    public Span(TimeSource time, String guard, long allowedNanos, boolean remote, @Nullable Span outer) {
        this.time = time;
        this.guard = guard;
        this.allowed = allowedNanos;
        this.end = time.nanos() + allowedNanos;
        this.remote = remote;
        this.outer = outer;
        this.writes = new Writes(outer == null ? null : outer.writes);
    }

    /** Moves this deadline and those around it, so that time in which no work may run does not count. */
    public void postpone(long nanos) {
        for (Span each = this; each != null; each = each.outer) {
            END.addAndGet(each, nanos);
        }
    }

    public TimeSource time() {
        return time;
    }

    /** The call has ended in time, so nobody waits for what it left running. */
    public void lift() {
        lifted = true;
    }

    /** The caller was told that time ran out. That stands, even if the outer deadline that ran out is lifted later. */
    void seal() {
        endedBy = earliest();
    }

    /** This deadline, or once it is lifted, the nearest one around it that is not. */
    public @Nullable Span inForce() {
        return !lifted ? this : outer == null ? null : outer.inForce();
    }

    /** The time left, or -1 once no deadline is in force. */
    long nanosInForce() {
        Span deadline = inForce();
        return deadline == null ? -1 : deadline.remainingNanos();
    }

    /** Sets a timer for the earliest end, with no new reading of the clock where the attempt has only just begun. */
    Runnable whenFirstDue(boolean justBegun, Runnable task) {
        long now = justBegun ? end - allowed : time.nanos();
        return time.scheduleTimeout(now, earliest().end - now, task);
    }

    private Span earliest() {
        Span sealed = endedBy;
        if (sealed != null) {
            return sealed;
        }
        Span around = outer == null ? null : outer.inForce();
        Span other = around == null ? this : around.earliest();
        return other.end - end <= 0 ? other : this;
    }

    @Override
    public long remainingNanos() {
        return Math.max(0, earliest().end - time.nanos());
    }

    @Override
    public DeadlineExceededException exceeded(@Nullable Throwable cause) {
        Span passed = earliest();
        return new DeadlineExceededException(passed.guard, Duration.ofNanos(passed.allowed), passed.remote, cause);
    }

    /** Whether it has passed, and a remote caller had supplied it. */
    boolean endedRemotely() {
        return earliest().remote && isExpired();
    }

    /** Throws if the deadline is in force and has passed. */
    public void check(@Nullable Throwable cause) {
        Span deadline = inForce();
        if (deadline != null && deadline.isExpired()) {
            throw deadline.exceeded(cause);
        }
    }

    boolean hasCommitted() {
        return writes.hasWritten();
    }

    /** How long a caller on another thread should wait before it asks again. At zero it gives up. */
    long patienceNanos() {
        long left = remainingNanos();
        if (left > 0) {
            return left;
        }
        return writes.wroteWithin(RESULT_AFTER_COMMIT_NANOS, time.nanos()) ? RECHECK_NANOS : 0;
    }
}
