package dev.resilience.core.internal.engine;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.internal.deadline.DeadlineInterrupter;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Work;
import dev.resilience.core.spi.WriteLog;
import java.lang.ref.WeakReference;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** The one implementation of {@link Call}, with what only the drivers and the built-in policies use. */
public final class CallState extends CallContext {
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
    private @Nullable WeakReference<CallState> forkedFrom;

    @Nullable
    AsyncDriver driver;

    /** What only a call with a detached attempt has, so that the others do not pay for it. */
    private record Detached(
            @Nullable DetachedExecutor detacher, @Nullable CompletionStage<?> runningOn) {}

    CallState(CompiledPlan plan, @Nullable Object target, @Nullable Object[] arguments) {
        super(plan);
        this.target = target;
        this.arguments = arguments;
    }

    public static CallState of(Call call) {
        return (CallState) call;
    }

    @Override
    public void run(Work work) {
        BlockingDriver.run(this, work);
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> runAsync(Work work) {
        return FutureDriver.run(this, work);
    }

    /** Runs the work on this thread, and interrupts it if the call has a deadline of its own that passes. */
    @Nullable
    Object runInterruptibly(Work work) throws Throwable {
        AttemptDeadline own = timer();
        if (own == null) {
            return work.run(this);
        }
        Interrupter interrupter = new DeadlineInterrupter(own, plan.startsAtOnce && detacher() == null);
        try (interrupter) {
            return work.run(this);
        }
    }

    @Override
    public Call fork() {
        return fork(deadline(), false);
    }

    @Override
    public Call forkWithoutDeadline() {
        return fork(null, false);
    }

    @Override
    public Permit enforce(DeadlineScope scope) {
        AttemptDeadline own = (AttemptDeadline) scope;
        setDeadline(own, true);
        return ended -> {
            endsInTime(own);
            return Decision.DONE;
        };
    }

    @Override
    public WriteLog.Pending beginWrite() {
        return PendingWrite.begin(this);
    }

    @Override
    public WriteLog.Pending beginWriteEvenIfLate() {
        return PendingWrite.beginEvenIfLate(this);
    }

    @Override
    public void watchWork() {
        if (driver != null) {
            driver.watchNextAttempt();
        }
    }

    @Override
    public @Nullable Object target() {
        return target;
    }

    @Override
    public @Nullable Object[] arguments() {
        return arguments;
    }

    CallState fork(@Nullable AttemptDeadline deadline, boolean timed) {
        CallState fork = new CallState(plan, target, arguments);
        copyTo(fork);
        fork.setDeadline(deadline, timed);
        CallState judged = nearestJudged();
        fork.forkedFrom = judged == null ? null : new WeakReference<>(judged);
        return fork;
    }

    @Override
    public boolean isUnderBreaker() {
        return nearestJudged() != null;
    }

    @Override
    public void noteRemoteFailure() {
        CallState judged = nearestJudged();
        while (judged != null) {
            judged.remoteFailed = true;
            CallState outer = judged.parent();
            judged = outer == null ? null : outer.nearestJudged();
        }
    }

    private @Nullable CallState nearestJudged() {
        for (CallState each = this; each != null; each = each.parent()) {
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
    public void setDeadline(@Nullable AttemptDeadline deadline, boolean timed) {
        this.deadline = deadline;
        this.timed = timed;
    }

    /** The deadline that the driver must enforce. */
    @Nullable
    AttemptDeadline timer() {
        return timed ? deadline : null;
    }

    /** Ends the call if the deadline that it inherited has passed. No dependency was asked, so none is blamed. */
    boolean endIfLate() {
        AttemptDeadline inherited = timed ? null : deadline();
        if (inherited == null || !inherited.isExpired()) {
            return false;
        }
        end(inherited.exceeded(null), Outcome.REFUSED);
        return true;
    }

    /** Whether the attempt kept its deadline. Whatever comes back late is a timeout, unless a commit stands behind it. */
    public boolean endsInTime(AttemptDeadline kept) {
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
            kept.deactivate();
        }
        return true;
    }

    /** Has the blocking driver run the attempt on another thread, or with null, no longer. */
    public void detach(@Nullable DetachedExecutor detacher) {
        detached = new Detached(detacher, detachedWork());
    }

    public @Nullable DetachedExecutor detacher() {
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
    public long spentNanos() {
        return spent;
    }

    @Override
    public boolean holdsThread() {
        return driver == null;
    }

    @Override
    public boolean returnsFuture() {
        return driver instanceof FutureDriver;
    }

    @Override
    public boolean started() {
        return started;
    }

    @Override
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

    @Override
    public void whenWorkEnds(Runnable task) {
        CompletionStage<?> work = runningOn();
        if (work == null) {
            task.run();
        } else {
            work.whenComplete((result, failure) -> task.run());
        }
    }

    @Override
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

    @Override
    public @Nullable Object value() {
        return value;
    }

    @Override
    public @Nullable Throwable error() {
        return error;
    }

    @Override
    public @Nullable Throwable cause() {
        return error == null ? null : unwrap(error);
    }

    @Override
    public void succeed(@Nullable Object value) {
        this.value = value;
        this.error = null;
        this.outcome = Outcome.SUCCESS;
    }

    @Override
    public void fail(Throwable error) {
        Throwable cause = unwrap(error);
        Outcome sorted = plan.rules.classify(cause, plan.engine.host());
        AttemptDeadline limit = deadline();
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

    @Override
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
