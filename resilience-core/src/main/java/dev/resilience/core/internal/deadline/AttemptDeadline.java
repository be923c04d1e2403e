package dev.resilience.core.internal.deadline;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.core.spi.settings.Durations;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import org.jspecify.annotations.Nullable;

/** The implementation of {@link DeadlineScope}. It links to the deadline around it, and the earliest one applies. */
public final class AttemptDeadline implements DeadlineScope {
    /** How long late work gets to return its result after a write, since a timeout would hide that write. */
    private static final long GRACE_AFTER_COMMIT_NANOS = 1_000_000_000;
    /** How often a caller that waits past the deadline checks whether it still has to. */
    private static final long RECHECK_NANOS = 2_000_000;

    private static final AtomicLongFieldUpdater<AttemptDeadline> END =
            AtomicLongFieldUpdater.newUpdater(AttemptDeadline.class, "end");

    private final TimeSource time;
    /** What was written under this deadline. */
    public final WriteRecord writes;

    private final String guard;
    private final long allowed;
    private volatile long end;
    private final boolean remote;
    private final @Nullable AttemptDeadline outer;
    private volatile boolean deactivated;
    private volatile @Nullable AttemptDeadline reportedAsExpired;

    /**
     * Starts the deadline at {@code now}. A {@code remote} one was set by a remote caller, so its expiry is not a
     * failure here.
     */
    public AttemptDeadline(
            TimeSource time,
            long now,
            String guard,
            long allowedNanos,
            boolean remote,
            @Nullable AttemptDeadline outer) {
        this.time = time;
        this.guard = guard;
        this.allowed = allowedNanos;
        END.lazySet(this, now + allowedNanos); // No other thread can see it yet.
        this.remote = remote;
        this.outer = outer;
        this.writes = new WriteRecord(outer == null ? null : outer.writes);
    }

    @Override
    public void postpone(long nanos) {
        for (AttemptDeadline each = this; each != null; each = each.outer) {
            END.addAndGet(each, nanos);
        }
    }

    @Override
    public TimeSource time() {
        return time;
    }

    @Override
    public void deactivate() {
        deactivated = true;
    }

    /**
     * Notes that the caller got a timeout. The deadline then stays expired, even if the outer deadline that caused the
     * timeout is deactivated later.
     */
    public void markReported() {
        reportedAsExpired = earliest();
    }

    @Override
    public @Nullable AttemptDeadline inForce() {
        return !deactivated ? this : outer == null ? null : outer.inForce();
    }

    /** The time left, or -1 once no deadline is in force. */
    long nanosInForce(long now) {
        AttemptDeadline deadline = inForce();
        return deadline == null ? -1 : Math.max(0, deadline.earliest().end - now);
    }

    /** Sets a timer for the earliest deadline. If the attempt has just started, this saves a clock reading. */
    public Runnable scheduleAtEarliestEnd(boolean justStarted, Runnable task) {
        long now = justStarted ? end - allowed : time.nanos();
        return time.scheduleTimeout(now, earliest().end - now, task);
    }

    private AttemptDeadline earliest() {
        AttemptDeadline reported = reportedAsExpired;
        if (reported != null) {
            return reported;
        }
        AttemptDeadline around = outer == null ? null : outer.inForce();
        AttemptDeadline other = around == null ? this : around.earliest();
        return other.end - end <= 0 ? other : this;
    }

    @Override
    public long remainingNanos() {
        return Math.max(0, earliest().end - time.nanos());
    }

    @Override
    public DeadlineExceededException exceeded(@Nullable Throwable cause) {
        AttemptDeadline passed = earliest();
        return new DeadlineExceededException(passed.guard, Duration.ofNanos(passed.allowed), passed.remote, cause);
    }

    /** Whether the deadline has passed, and was set by a remote caller. */
    public boolean endedRemotely() {
        return earliest().remote && isExpired();
    }

    @Override
    public void check(@Nullable Throwable cause) {
        AttemptDeadline deadline = inForce();
        if (deadline != null && deadline.isExpired()) {
            throw deadline.exceeded(cause);
        }
    }

    /** Whether a write under this deadline may have taken effect. */
    public boolean hasCommitted() {
        return writes.hasWritten();
    }

    /**
     * The lock under which a write checks the deadline and registers. A write is registered with the deadlines around
     * its own too, so they all use the outermost one's lock.
     */
    public Object writeLock() {
        return outer == null ? this : outer.writeLock();
    }

    /** Whether a write is being sent. Once the deadline has passed, only a write that ignores it can still begin. */
    public boolean isWriting() {
        synchronized (writeLock()) {
            return writes.isWriting();
        }
    }

    /**
     * How long a caller on another thread should wait before it checks again, or zero if it should give up. It waits
     * past the deadline while a write is in progress, and for a grace period after one.
     */
    public long nanosToWait() {
        long left = remainingNanos();
        if (left > 0) {
            return left;
        }
        // A write records its time before it ends, so asking in this order cannot miss one.
        return isWriting() || writes.wroteWithin(GRACE_AFTER_COMMIT_NANOS, time.nanos()) ? RECHECK_NANOS : 0;
    }

    /** The deadline around this one that ends, or has ended, before it. A remote caller's does not count. */
    public @Nullable AttemptDeadline earlierOuter() {
        AttemptDeadline first = earliest();
        return first.equals(this) || first.remote ? null : first;
    }

    @Override
    public Timer onExpiry(Runnable task) {
        return new DeadlineTimer(time, this::nanosInForce, task, null);
    }

    @Override
    public Timer repeatOnExpiry(Object group, Runnable stop) {
        return new DeadlineTimer(time, this::nanosInForce, stop, group);
    }

    @Override
    public Interrupter interruptOnExpiry() {
        return new DeadlineInterrupter(this, false);
    }

    /** The name of the guard that set it. */
    public String guard() {
        return guard;
    }

    @Override
    public String toString() {
        return "\"" + guard + "\" (" + Durations.format(Duration.ofNanos(allowed)) + ")";
    }
}
