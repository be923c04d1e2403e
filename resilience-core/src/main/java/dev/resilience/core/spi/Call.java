package dev.resilience.core.spi;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Priority;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * One guarded call: its arguments, what it inherits from the calls around it, and its result so far. It is not
 * thread-safe: one thread at a time uses it, and drivers hand it over safely. Only the engine implements it.
 */
public interface Call {
    /**
     * Runs the plan on this thread, which also does any waiting. It never throws: read the result from {@link #value}
     * and {@link #error}. A call runs only once.
     */
    void run(Work work);

    /**
     * Runs the plan around work that returns a {@link CompletionStage}, without blocking. A refusal fails the future.
     */
    <T extends @Nullable Object> CompletableFuture<T> runAsync(Work work);

    /**
     * As {@link #runAsync(Work)}, on an executor's thread, for a caller that already has a future.
     * Cancelling that future cancels the call. If the call ends while its first attempt still holds this thread, as
     * after a timeout, that future gets the result at once. Otherwise it is left alone.
     */
    <T extends @Nullable Object> CompletableFuture<T> runAsync(
            Work work, CompletableFuture<@Nullable Object> handedOut);

    /** The target that was given to {@link Plan#newCall}. */
    @Nullable
    Object target();

    /** The name that was given to {@link Plan#forMethod}. It is null for a lambda or a request. */
    @Nullable
    String method();

    /** The arguments that were given to {@link Plan#newCall}. The array is not a copy. */
    @Nullable
    Object[] arguments();

    /** Whether the caller's thread waits for the result. */
    boolean holdsThread();

    /** Whether it was started by {@link #runAsync}. */
    boolean returnsFuture();

    /** Whether the current attempt reached the guarded code. If it did not, rate limits refund its permits. */
    boolean started();

    /** Overrides {@link #started}, for a policy that starts a new attempt or answers in place of the guarded code. */
    void setStarted(boolean started);

    /** How the latest attempt ended. It is {@link Outcome#SUCCESS} until an error or a failed result is set. */
    Outcome outcome();

    /** The result, or null if there is an error. */
    @Nullable
    Object value();

    /** The exception that the caller gets. It is null if the caller gets a result, even one that is a failure. */
    @Nullable
    Throwable error();

    /**
     * The {@link #error} without the wrappers that futures add, or the exception that represents a failed result. Null
     * after a success.
     */
    @Nullable
    Throwable cause();

    /** Whether this result would be a failure if the work returned it. */
    boolean isFailure(@Nullable Object result);

    /** Sets the result, and clears any error. */
    void succeed(@Nullable Object value);

    /** Sets the error, and classifies it by the rules of the plan and the host. */
    void fail(Throwable error);

    /** Sets the error, with a known outcome. */
    void end(Throwable error, Outcome outcome);

    /**
     * Makes {@link #whenWorkEnds} track the next attempt to its real end, even if its caller cancels. This has a cost:
     * for example, a future is then not cancelled. Use it only for a permit that counts running work.
     */
    void watchWork();

    /** Runs the task when the last attempt's work has ended: now, or later on the thread that ends the work. */
    void whenWorkEnds(Runnable task);

    /** The call that this one is nested in, or null for an outermost call or a fork. */
    @Nullable
    Call parent();

    /** Places this call inside another, whose context it inherits. Running a call does this automatically. */
    void nestIn(@Nullable Call outer);

    /** A copy of this call's context for use on another thread. Later changes to this call do not affect it. */
    Call fork();

    /** As {@link #fork}, but with no deadline. It is for work that nobody waits for. */
    Call forkWithoutDeadline();

    /** Passes a value to all work nested in this call, on any thread. It replaces any value of the same class. */
    void attach(Object value);

    /** The value of that type that this call, or the nearest one around it, has attached. Null if there is none. */
    <T> @Nullable T attached(Class<T> type);

    /** The user that this call works for, or null if anonymous or unknown. */
    @Nullable
    String user();

    /** The HTTP request that this call belongs to, or null outside a request. */
    @Nullable
    Request request();

    /** The priority of this call's feature, or else of the call around it. Null if neither has one. */
    @Nullable
    Priority priority();

    /** Sets the priority of this call, which nested calls inherit. */
    void setPriority(Priority priority);

    /** Returns the given priority, lowered to the tenant's {@linkplain Request#ceiling ceiling} if there is one. */
    Priority rank(Priority own);

    /** The innermost active deadline, or null if there is none. */
    @Nullable
    DeadlineScope deadline();

    /** Returns the given wait, or the time until the deadline if that is shorter. */
    long limitWait(long nanos);

    /**
     * Makes the driver stop the work at this deadline, which must come from the engine. The policy must return the
     * permit, which turns a late result into a timeout.
     */
    Permit enforce(DeadlineScope deadline);

    /** Starts a log of what this call and the work nested in it write from now on. */
    WriteLog recordWrites();

    /** The innermost log of writes, or null if nothing around this call keeps one. */
    @Nullable
    WriteLog writes();

    /**
     * Whether this call, or the request or job that it belongs to, is known to have sent a write that may have taken
     * effect.
     */
    boolean hasWritten();

    /**
     * Reports that a commit, or a write in autocommit mode, is about to be sent. Until it has ended, callers keep
     * waiting past the deadline and no retry starts.
     *
     * @throws DeadlineExceededException if the deadline has passed, in which case the write must not be sent
     */
    WriteLog.Pending beginWrite();

    /** As {@link #beginWrite}, for a write that goes ahead whatever the deadline says. */
    WriteLog.Pending beginWriteEvenIfLate();

    /** Whether a breaker of this call, or of a call around it, will count what happens here. */
    boolean isUnderBreaker();

    /**
     * Tells the attempts around this call that a database or another service has failed, through no fault of the
     * request. Their breakers then count the attempt as a failure, whatever exception the application throws. Any
     * thread may call this.
     */
    void noteRemoteFailure();
}
