package dev.resilience.core.internal;

import dev.resilience.core.DeadlineExceededException;
import java.lang.ref.WeakReference;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * One guarded call: its arguments, its current attempt, and its result so far. One thread at a time works on it, and
 * drivers hand it over safely.
 */
public final class Call extends CallContext {
    private final @Nullable Object target;
    private final @Nullable Object[] arguments;

    private Outcome outcome = Outcome.SUCCESS;
    private @Nullable Object value;
    private @Nullable Throwable error;
    private boolean started;
    private boolean timed;
    private boolean watched;
    private long attemptStart;

    private long spent;

    private @Nullable Detached detached;
    private volatile boolean remoteFailed;

    /** For a fork, the nearest attempt that a breaker judges. It is weak, since a fork must not keep a call alive. */
    private @Nullable WeakReference<Call> forkedFrom;

    @Nullable
    AsyncDriver driver;

    /** What only a call with a detached attempt has, so that the others do not pay for it. */
    private record Detached(
            @Nullable Detacher detacher, @Nullable CompletionStage<?> runningOn) {}

    public Call(Plan plan, @Nullable Object target, @Nullable Object[] arguments) {
        super(plan);
        this.target = target;
        this.arguments = arguments;
    }

    public @Nullable Object target() {
        return target;
    }

    public @Nullable Object[] arguments() {
        return arguments;
    }

    /** A stand-in for another thread, which keeps what it inherits however this call goes on. */
    public Call fork(@Nullable Span deadline, boolean timed) {
        Call fork = new Call(plan, target, arguments);
        copyTo(fork);
        fork.setDeadline(deadline, timed);
        Call judged = nearestJudged();
        fork.forkedFrom = judged == null ? null : new WeakReference<>(judged);
        return fork;
    }

    /** Whether a breaker, here or further out, will judge what happens in this call. */
    public boolean isUnderBreaker() {
        return nearestJudged() != null;
    }

    /**
     * Tells the attempts around this call that a database or another service has failed, through no fault of the
     * request. Their breakers then count whatever exception the application makes of it. Any thread may call this.
     */
    public void noteRemoteFailure() {
        Call judged = nearestJudged();
        while (judged != null) {
            judged.remoteFailed = true;
            Call outer = judged.parent();
            judged = outer == null ? null : outer.nearestJudged();
        }
    }

    private @Nullable Call nearestJudged() {
        for (Call each = this; each != null; each = each.parent()) {
            if (each.forkedFrom != null) {
                return each.forkedFrom.get();
            }
            if (each.started && each.plan.hasBreaker) {
                return each;
            }
        }
        return null;
    }

    /** With {@code timed}, the driver stops the work at this deadline. An inherited one is its owner's to enforce. */
    public void setDeadline(@Nullable Span deadline, boolean timed) {
        this.deadline = deadline;
        this.timed = timed;
    }

    /** The deadline that the driver must enforce. */
    @Nullable
    Span timer() {
        return timed ? deadline : null;
    }

    /** Ends the call if the deadline that it inherited has passed. No dependency was asked, so none is blamed. */
    boolean endIfLate() {
        Span inherited = timed ? null : deadline();
        if (inherited == null || !inherited.isExpired()) {
            return false;
        }
        end(inherited.exceeded(null), Outcome.REFUSED);
        return true;
    }

    /** Whether the attempt kept its deadline. Whatever comes back late is a timeout, unless a commit stands behind it. */
    public boolean judgeBy(Span kept) {
        if (kept.equals(kept.inForce())
                && kept.isExpired()
                && outcome != Outcome.BUSINESS
                && outcome != Outcome.FATAL
                && !(outcome == Outcome.SUCCESS && kept.hasCommitted())) {
            kept.seal();
            fail(error instanceof DeadlineExceededException ? error : kept.exceeded(error));
            return false;
        }
        if (outcome != Outcome.CANCELLED) {
            kept.lift();
        }
        return true;
    }

    /** Has the blocking driver run the attempt on another thread, or with null, no longer. */
    public void detach(@Nullable Detacher detacher) {
        detached = new Detached(detacher, detachedWork());
    }

    public @Nullable Detacher detacher() {
        return detached == null ? null : detached.detacher;
    }

    void setRunningOn(CompletionStage<?> work) {
        detached = new Detached(detacher(), work);
    }

    private @Nullable CompletionStage<?> detachedWork() {
        return detached == null ? null : detached.runningOn;
    }

    /** Adds a wait or an attempt. For an attempt, the clock is subtracted as it starts, and added as it ends. */
    public void addSpent(long nanos) {
        spent += nanos;
    }

    /** The time spent waiting and working, from readings of the clock that were needed anyway. */
    long spentNanos() {
        return spent;
    }

    /** Whether the caller's thread waits for the result. */
    public boolean holdsThread() {
        return driver == null;
    }

    public boolean returnsFuture() {
        return driver instanceof StageDriver;
    }

    /** Whether the current attempt got as far as the guarded code. */
    public boolean started() {
        return started;
    }

    public void setStarted(boolean started) {
        this.started = started;
        if (remoteFailed) {
            remoteFailed = false;
        }
    }

    public void startStopwatch() {
        watched = true;
        attemptStart = plan.engine.time().nanos();
    }

    /** The time from {@link #startStopwatch} to now, or to a stream's first element. */
    public long stopwatchNanos() {
        if (!watched) {
            return 0; // The breaker was given its slow-call setting during this call.
        }
        return (driver == null ? plan.engine.time().nanos() : driver.answeredAt()) - attemptStart;
    }

    /** The last attempt's work, if it runs on although the caller has stopped waiting for it. */
    public @Nullable CompletionStage<?> runningOn() {
        return driver == null ? detachedWork() : driver.runningOn();
    }

    /** Runs the task now, or if the last attempt's work runs on, when that ends. */
    public void whenWorkEnds(Runnable task) {
        CompletionStage<?> work = runningOn();
        if (work == null) {
            task.run();
        } else {
            work.whenComplete((result, failure) -> task.run());
        }
    }

    public Outcome outcome() {
        return outcome;
    }

    /** The outcome as a breaker counts it. The application's own "no" says nothing against a dependency that worked. */
    public Outcome outcomeForBreaker() {
        if (!started) {
            return Outcome.REFUSED;
        }
        Throwable failure = outcome == Outcome.FAILURE ? cause() : null;
        return failure != null
                        && !remoteFailed
                        && plan.engine.host().isApplicationAnswer(failure)
                        && !plan.rules.namesAsFailure(failure)
                ? Outcome.BUSINESS
                : outcome;
    }

    public @Nullable Object value() {
        return value;
    }

    /** What the caller gets. */
    public @Nullable Throwable error() {
        return error;
    }

    /** The error without the wrappers that futures add. Guards judge by this. */
    public @Nullable Throwable cause() {
        return error == null ? null : unwrap(error);
    }

    public void succeed(@Nullable Object value) {
        this.value = value;
        this.error = null;
        this.outcome = Outcome.SUCCESS;
    }

    public void fail(Throwable error) {
        Throwable cause = unwrap(error);
        Outcome sorted = plan.rules.classify(cause, plan.engine.host());
        Span limit = deadline();
        // A deadline's interrupt is no cancel: a breaker inside an outer timeout must learn that its dependency hangs.
        if (sorted == Outcome.CANCELLED
                && !(cause instanceof CancellationException)
                && limit != null
                && limit.isExpired()) {
            sorted = Outcome.FAILURE;
        }
        // Work that a remote caller's deadline has stopped may throw anything, and no dependency is to blame.
        end(error, sorted == Outcome.FAILURE && limit != null && limit.endedRemotely() ? Outcome.REFUSED : sorted);
    }

    public void end(Throwable error, Outcome outcome) {
        this.value = null;
        this.error = error;
        this.outcome = outcome;
    }

    /** A policy threw, as on a negative cost. That says nothing about the dependency, and no fallback may hide it. */
    void abort(Throwable error) {
        end(error, error instanceof Error ? Outcome.FATAL : Outcome.BUSINESS);
    }

    private static Throwable unwrap(Throwable error) {
        Throwable cause = error.getCause();
        return cause != null && (error instanceof CompletionException || error instanceof ExecutionException)
                ? unwrap(cause)
                : error;
    }
}
