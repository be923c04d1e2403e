package dev.resilience.internal.jdbc;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Objects;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Applies deadlines to one borrowed connection. An interrupt can close an H2 file for everyone, and does not stop a
 * PostgreSQL query. So the interrupt is held back, and an {@link OverdueCall} stops the call to the driver.
 *
 * <p>Each deadline needs one timer and one hold of the interrupt, which cover the borrow and all calls. Before the
 * deadline, a call only sets {@link #activity}. At the deadline, the timer sets {@link #expired} and then reads
 * {@code activity}, while a call sets {@code activity} and then reads {@code expired}, so at least one sees the other.
 * If the driver is idle, the timer releases the interrupt. After that, each call holds it back while it runs.
 *
 * <p>One thread at a time uses the connection. This object's monitor guards the state that is shared with the timer.
 */
@SuppressWarnings("ReferenceEquality")
final class ConnectionWatchdog {
    /** What the driver is doing. This is not an enum, because storing a reference costs more than storing an int. */
    static final class Activity {
        static final int IDLE = 0;
        static final int CALL = 1;
        /** The commit of a write. The caller waits longer for its reply. */
        static final int COMMIT = 2;
        /** A getter or setter, which runs no statement that could be cancelled. */
        static final int ACCESS = 3;
        /** The wait for the pool, before there is a connection. */
        static final int BORROW = 4;

        private Activity() {}
    }

    /**
     * How long after the deadline an unresponsive connection is aborted. A healthy database answers a cancel much
     * sooner.
     */
    private static final long ABORT_AFTER_NANOS = 1_000_000_000;

    /**
     * The minimum time for a call that starts after the deadline, such as the rollback on a caller's second connection.
     */
    private static final long MIN_ABORT_NANOS = 200_000_000;

    /** Most calls that start after the deadline only close something. They end within this time, and need no cancel. */
    private static final long LATE_CANCEL_NANOS = 3_000_000;

    private static final VarHandle ACTIVITY = handleOf("activity", int.class);
    private static final VarHandle DRIVER = handleOf("driver", Connection.class);

    private final long commitWaitNanos;
    private CancelLimiter cancels;

    private volatile int activity;

    /** Whether the timer of the current deadline has fired. */
    private volatile boolean expired;

    private @Nullable Statement running;

    /** The driver's own connection. It is null until it is known, and after its return to the pool. */
    private volatile @Nullable Connection driver;

    /** Whether the application has some of the driver's own objects, and so can call the driver directly. */
    private volatile boolean exposed;

    private volatile @Nullable DeadlineExceededException abortedBy;

    private @Nullable DeadlineScope deadline;
    private @Nullable Thread thread;
    private DeadlineScope.@Nullable Timer timer;

    /** Runs {@link #inspectStack} repeatedly after the deadline, if the driver's objects are exposed. */
    private DeadlineScope.@Nullable Timer inspection;

    private @Nullable Interrupter heldForCall;
    private boolean keepsDeadline;

    private @Nullable Interrupter heldForDeadline;
    private @Nullable OverdueCall overdue;
    private @Nullable PoolWait poolWait;
    private long expiredAt;

    /** When the thread was first seen in its current direct call to the driver. */
    private @Nullable Long directCallSince;

    ConnectionWatchdog(CancelLimiter cancels, long commitWaitNanos) {
        this.cancels = cancels;
        this.commitWaitNanos = commitWaitNanos;
    }

    private static VarHandle handleOf(String field, Class<?> type) {
        try {
            return MethodHandles.lookup().findVarHandle(ConnectionWatchdog.class, field, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(field, e);
        }
    }

    @Nullable
    Connection driver() {
        return driver;
    }

    void setDriver(@Nullable Connection connection) {
        DRIVER.setRelease(this, connection);
    }

    /** Uses the cancel limit of the pool that this connection came from. */
    void useCancelLimiter(CancelLimiter poolLimiter) {
        cancels = poolLimiter;
    }

    /**
     * Borrows within the deadline, and keeps watching that deadline. Call {@link #stop} if the connection will not be
     * wrapped.
     */
    <T> T borrow(DeadlineScope scope, JdbcWrapper.SqlCall<T> borrow) throws SQLException {
        ACTIVITY.setRelease(this, Activity.BORROW);
        try {
            switchDeadline(scope);
            if (expired) {
                scope.check(null);
            }
            return borrow.run();
        } catch (SQLException e) {
            scope.check(e);
            throw e;
        } finally {
            activity = Activity.IDLE;
            if (expired) {
                endPoolWait();
            }
        }
    }

    private void endPoolWait() {
        PoolWait ended;
        synchronized (this) {
            ended = poolWait;
            poolWait = null;
        }
        if (ended != null) {
            ended.close();
        }
        releaseInterrupt();
    }

    void stop() {
        switchDeadline(null);
    }

    /**
     * Marks the start of a call to the driver. Pass the result to {@link #end}. It is false for a nested call, which
     * the outer call already covers.
     */
    boolean begin(int kind, @Nullable Statement cancellable) {
        if (activity != Activity.IDLE) {
            return false;
        }
        DeadlineScope current = currentDeadline();
        if (current != deadline || (current != null && thread != Thread.currentThread())) {
            switchDeadline(current);
        }
        if (current == null) { // No timer reads it, so no fence is needed.
            ACTIVITY.setRelease(this, kind);
            heldForCall = Interrupter.hold(); // An outer call on this thread may have a deadline.
            return true;
        }
        if (running != cancellable) {
            running = cancellable;
        }
        activity = kind;
        if (expired) {
            beginAfterDeadline();
        }
        return true;
    }

    /**
     * Like {@link #begin}, but cheaper, because getters and setters can be called millions of times. It keeps the
     * deadline of the previous call, and has no memory fence. So the timer may miss a call that starts within a few
     * nanoseconds of it.
     */
    boolean beginAccess() {
        if (activity != Activity.IDLE) {
            return false;
        }
        ACTIVITY.setRelease(this, Activity.ACCESS);
        if (expired) {
            beginAfterDeadline();
        }
        return true;
    }

    void end(boolean outermost) {
        if (outermost) {
            ACTIVITY.setRelease(this, Activity.IDLE);
            if (expired || heldForCall != null) {
                endSlowPath();
            }
        }
    }

    private @Nullable DeadlineScope currentDeadline() {
        return keepsDeadline ? deadline : CurrentCall.deadline();
    }

    /** Keeps the latest deadline until the connection is closed, whatever the current call's is. */
    void keepDeadline() {
        keepsDeadline = true;
    }

    /** Ends the timers and the hold of the previous deadline, and starts those of the next. */
    private void switchDeadline(@Nullable DeadlineScope next) {
        Interrupter hold = next == null ? null : Interrupter.hold();
        closeTimer(timer);
        closeTimer(inspection);
        timer = null;
        inspection = null;
        if (expired) {
            endOverdueCall();
            expired = false;
        }
        // The timers are closed, so no other thread reads these fields.
        Interrupter.resume(heldForDeadline);
        heldForDeadline = hold;
        deadline = next;
        thread = next == null ? null : Thread.currentThread();
        directCallSince = null;
        if (next != null) {
            timer = next.onExpiry(() -> onDeadline(next));
            inspectIfExposed();
        }
    }

    private static void closeTimer(DeadlineScope.@Nullable Timer timer) {
        if (timer != null) {
            timer.close();
        }
    }

    private synchronized void onDeadline(DeadlineScope passed) {
        expiredAt = passed.time().nanos();
        expired = true;
        int kind = activity;
        if (kind == Activity.BORROW) {
            poolWait = new PoolWait(passed, Objects.requireNonNull(thread));
        } else if (kind != Activity.IDLE) {
            startOverdueCall(passed, 0);
        } else if (!exposed) {
            releaseInterrupt();
        }
    }

    private void beginAfterDeadline() {
        DeadlineScope current = currentDeadline();
        if (current != deadline || current == null || !current.isExpired() || thread != Thread.currentThread()) {
            switchDeadline(current);
        }
        synchronized (this) {
            if (expired && current != null) {
                heldForDeadline = heldForDeadline != null ? heldForDeadline : Interrupter.hold();
                directCallSince = null;
                startOverdueCall(current, LATE_CANCEL_NANOS);
            }
        }
    }

    private void startOverdueCall(DeadlineScope passed, long cancelAfter) {
        if (overdue == null) {
            int kind = activity;
            long left = expiredAt + ABORT_AFTER_NANOS - passed.time().nanos();
            overdue = new OverdueCall(passed.time(), cancels, () -> driver, kind == Activity.CALL ? running : null);
            overdue.start(cancelAfter, kind == Activity.COMMIT ? commitWaitNanos : Math.max(MIN_ABORT_NANOS, left));
        }
    }

    private void endSlowPath() {
        Interrupter.resume(heldForCall);
        heldForCall = null;
        if (expired) {
            endOverdueCall();
            if (!exposed) {
                releaseInterrupt();
            }
        }
    }

    private synchronized void releaseInterrupt() {
        Interrupter.resume(heldForDeadline);
        heldForDeadline = null;
    }

    /** Ends the overdue call, if there is one, and returns whether it was cancelled or aborted. */
    private boolean endOverdueCall() {
        OverdueCall ended;
        synchronized (this) {
            ended = overdue;
            overdue = null;
        }
        OverdueCall.Result result = ended == null ? OverdueCall.Result.UNTOUCHED : ended.end();
        if (result == OverdueCall.Result.ABORTED && deadline != null) {
            abortedBy = deadline.exceeded(null);
        }
        return result != OverdueCall.Result.UNTOUCHED;
    }

    /** Returns the timeout if the running call was stopped at its deadline, or null if it failed for another reason. */
    @Nullable
    DeadlineExceededException timeoutThatCaused(Exception error) {
        return expired && endOverdueCall() && deadline != null ? deadline.exceeded(error) : null;
    }

    /** Throws if the deadline has passed. It reads the clock only after the timer has fired. */
    void checkDeadline() {
        DeadlineScope current = expired ? CurrentCall.deadline() : null;
        if (current != null) {
            current.check(null);
        }
    }

    boolean isAborted() {
        return abortedBy != null;
    }

    void checkNotAborted() {
        DeadlineExceededException timeout = abortedBy;
        if (timeout != null) {
            throw new DeadlineExceededException(timeout.guard(), timeout.allowed(), timeout.isRemote(), null);
        }
    }

    /** Records that the application has received one of the driver's own objects. */
    void markExposed() {
        exposed = true;
        inspectIfExposed();
    }

    private void inspectIfExposed() {
        DeadlineScope current = deadline;
        Thread owner = thread;
        if (exposed && inspection == null && current != null && owner != null) {
            inspection = current.repeatOnExpiry(() -> inspectStack(current, owner));
        }
    }

    /**
     * Looks for a call that bypasses the wrappers, such as one on a LOB, and aborts the connection if that call lasts
     * too long. If the thread waits outside the driver instead, this releases its interrupt.
     */
    private void inspectStack(DeadlineScope passed, Thread owner) {
        Connection connection = driver;
        boolean waits = owner.getState() == Thread.State.WAITING || owner.getState() == Thread.State.TIMED_WAITING;
        ThreadPosition position = ThreadPosition.of(owner, connection);
        long now = passed.time().nanos();
        synchronized (this) {
            if (activity != Activity.IDLE || position != ThreadPosition.IN_DRIVER) {
                directCallSince = null;
                if (waits && expired && activity == Activity.IDLE && position == ThreadPosition.ELSEWHERE) {
                    releaseInterrupt();
                }
                return;
            }
            directCallSince = directCallSince != null ? directCallSince : now;
            if (now - directCallSince < ABORT_AFTER_NANOS || connection == null || isAborted()) {
                return;
            }
        }
        if (Drivers.disconnect(connection)) {
            abortedBy = passed.exceeded(null);
        }
    }

    /**
     * Returns the connection to its pool, which may roll back and reset it. The result says whether it can be reused.
     */
    boolean close(Connection pooled) throws SQLException {
        if (isAborted()) {
            makePoolSeeFailure(pooled);
        }
        boolean outermost = begin(Activity.CALL, null);
        try {
            boolean reusable = !isAborted() && driver != null && !pooled.isClosed();
            pooled.close();
            return reusable && !expired;
        } catch (SQLException e) {
            if (!expired && !isAborted()) {
                throw e;
            }
            LogFactory.getLog(ConnectionWatchdog.class).debug("Could not reset a connection after its deadline", e);
            return false;
        } finally {
            driver = null;
            end(outermost);
            stop();
            keepDeadline();
        }
    }

    /** A pool evicts a connection only after it has seen it fail. */
    private static void makePoolSeeFailure(Connection pooled) {
        try (Statement statement = pooled.createStatement()) {
            statement.execute("select 1");
        } catch (SQLException | RuntimeException expected) {
            // Nothing was sent, since the connection is closed.
        }
    }
}
