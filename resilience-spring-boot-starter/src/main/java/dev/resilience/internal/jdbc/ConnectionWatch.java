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
 * PostgreSQL query. So it is held back, and a call to the driver is stopped by an {@link OverdueCall}.
 *
 * <p>A deadline costs one timer and one hold of the interrupt, for the borrow and all calls together. Until it passes, a call
 * only sets {@link #activity}. Then the timer sets {@link #late} and reads {@code activity}, while a call sets {@code
 * activity} and reads {@code late}, so at least one sees the other. If the driver is idle, the timer lets the interrupt
 * go. From then on, each call holds it back for itself.
 *
 * <p>One thread at a time uses the connection. The monitor guards what it shares with the timer.
 */
@SuppressWarnings("ReferenceEquality")
final class ConnectionWatch {
    /** What the driver is doing. These are numbers, since storing a reference costs more. */
    static final class Activity {
        static final int IDLE = 0;
        static final int CALL = 1;
        /** The commit of a write, whose reply is worth a longer wait. */
        static final int COMMIT = 2;
        /** A getter or setter, which runs no statement that could be cancelled. */
        static final int ACCESS = 3;
        /** The wait for the pool, before there is a connection. */
        static final int BORROW = 4;

        private Activity() {}
    }

    /** How long after the deadline a silent connection is aborted. A healthy database answers a cancel much sooner. */
    private static final long ABORT_AFTER_NANOS = 1_000_000_000;

    /** The least time for a call that starts later still, such as the rollback on a caller's second connection. */
    private static final long MIN_ABORT_NANOS = 200_000_000;

    /** Most calls that start after the deadline only close something, and end without a cancel in this time. */
    private static final long LATE_CANCEL_NANOS = 3_000_000;

    private static final VarHandle ACTIVITY = handleOf("activity", int.class);
    private static final VarHandle DRIVER = handleOf("driver", Connection.class);

    private final long commitWaitNanos;
    private Cancels cancels;

    private volatile int activity;
    private volatile boolean late;
    private @Nullable Statement running;

    /** The driver's own connection. It is null until it is known, and once the pool has it back. */
    private volatile @Nullable Connection driver;

    /** Whether the driver's own objects were handed out, so that it can be called without us. */
    private volatile boolean exposed;

    private volatile @Nullable DeadlineExceededException abortedBy;

    private @Nullable DeadlineScope deadline;
    private @Nullable Thread thread;
    private DeadlineScope.@Nullable Timer timer;
    private DeadlineScope.@Nullable Timer inspection;
    private @Nullable Interrupter heldForCall;
    private boolean pinned;

    private @Nullable Interrupter held;
    private @Nullable OverdueCall overdue;
    private @Nullable PoolWait poolWait;
    private long expiredAt;
    private @Nullable Long unwatchedSince;

    ConnectionWatch(Cancels cancels, long commitWaitNanos) {
        this.cancels = cancels;
        this.commitWaitNanos = commitWaitNanos;
    }

    private static VarHandle handleOf(String field, Class<?> type) {
        try {
            return MethodHandles.lookup().findVarHandle(ConnectionWatch.class, field, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(field, e);
        }
    }

    @Nullable
    Connection driver() {
        return driver;
    }

    void setDriver(@Nullable Connection own) {
        DRIVER.setRelease(this, own);
    }

    /** Shares the limit on cancels with the other connections of the pool that turned out to be this one's. */
    void cancelThrough(Cancels ofPool) {
        cancels = ofPool;
    }

    /** Borrows within the deadline, and goes on following it. Call {@link #stop} if the result will not be watched. */
    <T> T borrow(DeadlineScope within, JdbcWrapper.SqlCall<T> borrow) throws SQLException {
        ACTIVITY.setRelease(this, Activity.BORROW);
        try {
            follow(within);
            if (late) {
                within.check(null);
            }
            return borrow.run();
        } catch (SQLException e) {
            within.check(e);
            throw e;
        } finally {
            activity = Activity.IDLE;
            if (late) {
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
        release();
    }

    void stop() {
        follow(null);
    }

    /**
     * Marks the start of a call to the driver. Pass the result to {@link #end}. It is false for a call inside another,
     * which needs no watching.
     */
    boolean begin(int kind, @Nullable Statement cancellable) {
        if (activity != Activity.IDLE) {
            return false;
        }
        DeadlineScope current = currentDeadline();
        if (current != deadline || (current != null && thread != Thread.currentThread())) {
            follow(current);
        }
        if (current == null) { // There is no timer to tell.
            ACTIVITY.setRelease(this, kind);
            heldForCall = Interrupter.hold(); // Work with no deadline can run on a thread that has one.
            return true;
        }
        if (running != cancellable) {
            running = cancellable;
        }
        activity = kind;
        if (late) {
            beginLate();
        }
        return true;
    }

    /**
     * As {@link #begin}, for a getter or setter, of which there can be millions. It stays with the deadline of the call
     * before, and has no memory fence. So the timer may miss one that starts in the same few nanoseconds.
     */
    boolean beginAccess() {
        if (activity != Activity.IDLE) {
            return false;
        }
        ACTIVITY.setRelease(this, Activity.ACCESS);
        if (late) {
            beginLate();
        }
        return true;
    }

    void end(boolean outermost) {
        if (outermost) {
            ACTIVITY.setRelease(this, Activity.IDLE);
            if (late || heldForCall != null) {
                endLate();
            }
        }
    }

    private @Nullable DeadlineScope currentDeadline() {
        return pinned ? deadline : CurrentCall.deadline();
    }

    /** Keeps the latest deadline until the connection is closed, whatever the current call's is. */
    void pin() {
        pinned = true;
    }

    private void follow(@Nullable DeadlineScope next) {
        Interrupter hold = next == null ? null : Interrupter.hold();
        closeTimer(timer);
        closeTimer(inspection);
        timer = null;
        inspection = null;
        if (late) {
            settle();
            late = false;
        }
        // With no timer, no other thread reads these.
        Interrupter.resume(held);
        held = hold;
        deadline = next;
        thread = next == null ? null : Thread.currentThread();
        unwatchedSince = null;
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
        late = true;
        int kind = activity;
        if (kind == Activity.BORROW) {
            poolWait = new PoolWait(passed, Objects.requireNonNull(thread));
        } else if (kind != Activity.IDLE) {
            startOverdue(passed, 0);
        } else if (!exposed) {
            release();
        }
    }

    private void beginLate() {
        DeadlineScope current = currentDeadline();
        if (current != deadline || current == null || !current.isExpired() || thread != Thread.currentThread()) {
            follow(current);
        }
        synchronized (this) {
            if (late && current != null) {
                held = held != null ? held : Interrupter.hold();
                unwatchedSince = null;
                startOverdue(current, LATE_CANCEL_NANOS);
            }
        }
    }

    private void startOverdue(DeadlineScope passed, long cancelAfter) {
        if (overdue == null) {
            int kind = activity;
            long left = expiredAt + ABORT_AFTER_NANOS - passed.time().nanos();
            overdue = new OverdueCall(passed.time(), cancels, () -> driver, kind == Activity.CALL ? running : null);
            overdue.start(cancelAfter, kind == Activity.COMMIT ? commitWaitNanos : Math.max(MIN_ABORT_NANOS, left));
        }
    }

    private void endLate() {
        Interrupter.resume(heldForCall);
        heldForCall = null;
        if (late) {
            settle();
            if (!exposed) {
                release();
            }
        }
    }

    private synchronized void release() {
        Interrupter.resume(held);
        held = null;
    }

    /** Ends the overdue call, if there is one, and returns whether it was cancelled or aborted. */
    private boolean settle() {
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

    /** The timeout for which the running call was stopped, or null if it failed by itself. */
    @Nullable
    DeadlineExceededException timeoutBehind(Exception error) {
        return late && settle() && deadline != null ? deadline.exceeded(error) : null;
    }

    /** Throws if the deadline has passed, and reads no clock before that. */
    void checkIfLate() {
        DeadlineScope current = late ? CurrentCall.deadline() : null;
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

    void expose() {
        exposed = true;
        inspectIfExposed();
    }

    private void inspectIfExposed() {
        DeadlineScope current = deadline;
        Thread owner = thread;
        if (exposed && inspection == null && current != null && owner != null) {
            inspection = current.repeatOnExpiry(() -> inspect(current, owner));
        }
    }

    /** Only the thread's stack shows a call that does not pass our wrappers, such as one to a LOB. */
    private void inspect(DeadlineScope passed, Thread owner) {
        Connection own = driver;
        boolean waits = owner.getState() == Thread.State.WAITING || owner.getState() == Thread.State.TIMED_WAITING;
        Drivers.Position position = Drivers.positionOf(owner, own);
        long now = passed.time().nanos();
        synchronized (this) {
            if (activity != Activity.IDLE || position != Drivers.Position.IN_DRIVER) {
                unwatchedSince = null;
                if (waits && late && activity == Activity.IDLE && position == Drivers.Position.ELSEWHERE) {
                    release();
                }
                return;
            }
            unwatchedSince = unwatchedSince != null ? unwatchedSince : now;
            if (now - unwatchedSince < ABORT_AFTER_NANOS || own == null || isAborted()) {
                return;
            }
        }
        if (Drivers.disconnect(own)) {
            abortedBy = passed.exceeded(null);
        }
    }

    /** Gives the connection back to its pool, which may roll back and reset it. Returns whether it can serve again. */
    boolean close(Connection pooled) throws SQLException {
        if (isAborted()) {
            showBroken(pooled);
        }
        boolean outermost = begin(Activity.CALL, null);
        try {
            boolean reusable = !isAborted() && driver != null && !pooled.isClosed();
            pooled.close();
            return reusable && !late;
        } catch (SQLException e) {
            if (!late && !isAborted()) {
                throw e;
            }
            LogFactory.getLog(ConnectionWatch.class).debug("Could not reset a connection after its deadline", e);
            return false;
        } finally {
            driver = null;
            end(outermost);
            stop();
            pin();
        }
    }

    /** A pool drops a connection only when it has seen it fail. */
    private static void showBroken(Connection pooled) {
        try (Statement statement = pooled.createStatement()) {
            statement.execute("select 1");
        } catch (SQLException | RuntimeException expected) {
            // Nothing was sent, since the connection is closed.
        }
    }
}
