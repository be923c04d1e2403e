package dev.resilience.core.spi;

import dev.resilience.core.Priority;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * One guarded call: its arguments, what it inherits from the calls around it, and its result so far. One thread at a
 * time works on it, and drivers hand it over safely. Only the engine implements it.
 */
public interface Call {
    /** Runs the plan on this thread, which also does any waiting. It throws nothing, and leaves the result in the call. */
    void run(Work work);

    /** Runs the plan around work that returns a {@link CompletionStage}, without blocking. A refusal fails the future. */
    <T extends @Nullable Object> CompletableFuture<T> runAsync(Work work);

    @Nullable
    Object target();

    @Nullable
    Object[] arguments();

    /** Whether the caller's thread waits for the result. */
    boolean holdsThread();

    /** Whether it was started by {@link #runAsync}. */
    boolean returnsFuture();

    /** Whether the current attempt got as far as the guarded code. Permits come back if it did not. */
    boolean started();

    void setStarted(boolean started);

    Outcome outcome();

    @Nullable
    Object value();

    /** What the caller gets. */
    @Nullable
    Throwable error();

    /** The error without the wrappers that futures add. Guards go by this. */
    @Nullable
    Throwable cause();

    void succeed(@Nullable Object value);

    /** Sets the error, and classifies it by the rules of the plan and the host. */
    void fail(Throwable error);

    /** Sets the error, with a known outcome. */
    void end(Throwable error, Outcome outcome);

    /**
     * Makes {@link #whenWorkEnds} follow the attempt that is about to start, even if its caller cancels. That has a price,
     * such as a future that is not cancelled, so it is only for a permit that counts running work.
     */
    void watchWork();

    /** Runs the task now, or if the last attempt's work runs on, when that ends. */
    void whenWorkEnds(Runnable task);

    /** The call that this one is nested in. */
    @Nullable
    Call parent();

    /** Places this call inside another, whose context it inherits. Running a call does so by itself. */
    void nestIn(@Nullable Call outer);

    /** A stand-in for another thread, which keeps what it inherits however this call goes on. */
    Call fork();

    /** As {@link #fork}, for work that nobody waits for. */
    Call forkWithoutDeadline();

    /** Hands a value on to all work nested in this call, on any thread. It replaces an inherited one of its class. */
    void attach(Object value);

    /** The value of that type that this call, or the nearest one around it, has attached. */
    <T> @Nullable T attached(Class<T> type);

    @Nullable
    String user();

    @Nullable
    Request request();

    /** The priority of this call's feature, or else of the call around it. */
    @Nullable
    Priority priority();

    void setPriority(Priority priority);

    /** The priority, lowered to the highest that the tenant may have. */
    Priority rank(Priority own);

    /** The nearest deadline that is in force. */
    @Nullable
    DeadlineScope deadline();

    /** Shortens a wait so that it does not outlast the deadline. */
    long limitWait(long nanos);

    /** Has the driver stop the work at this deadline. The permit turns a late result into a timeout. */
    Permit enforce(DeadlineScope deadline);

    /** Starts a log of what this call and the work nested in it write from now on. */
    WriteLog recordWrites();

    /** The innermost log of writes, or null if nothing around this call keeps one. */
    @Nullable
    WriteLog writes();

    /**
     * A commit, or a write in autocommit, is about to be sent. Callers that could leave at the deadline wait for it, and no
     * retry starts before it has ended.
     *
     * @throws DeadlineExceededException if it is too late to write
     */
    WriteLog.Pending beginWrite();

    /** As {@link #beginWrite}, for a write that goes ahead whatever the deadline says. */
    WriteLog.Pending beginWriteEvenIfLate();

    /** Whether a breaker, here or further out, will count what happens in this call. */
    boolean isUnderBreaker();

    /**
     * Tells the attempts around this call that a database or another service has failed, through no fault of the
     * request. Their breakers then count whatever exception the application makes of it. Any thread may call this.
     */
    void noteRemoteFailure();
}
