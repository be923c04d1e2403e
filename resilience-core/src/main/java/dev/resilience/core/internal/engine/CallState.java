package dev.resilience.core.internal.engine;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.OutcomeClassifier.Verdict;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.RefusedException;
import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.internal.deadline.DeadlineInterrupter;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Work;
import dev.resilience.core.spi.WriteLog;
import java.lang.ref.WeakReference;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** The only implementation of {@link Call}. Its extra methods are for the drivers and the built-in policies. */
public final class CallState extends CallTiming {
    private final @Nullable Object target;
    private final @Nullable Object[] arguments;

    private boolean started;
    private boolean enforced;
    private boolean fellBack;

    private @Nullable Detached detached;
    private volatile boolean remoteFailed;

    /** For a fork, the nearest call that a breaker counts. It is weak, since a fork must not keep a call alive. */
    private @Nullable WeakReference<CallState> forkedFrom;

    @Nullable
    AsyncDriver driver;

    /** The state of a detached attempt. It is a separate object, so that other calls stay small. */
    private record Detached(
            @Nullable DetachedExecutor detachedExecutor,
            @Nullable CompletionStage<?> unfinishedWork) {}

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
        return FutureDriver.run(this, work, null);
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> runAsync(
            Work work, CompletableFuture<@Nullable Object> handedOut) {
        return FutureDriver.run(this, work, handedOut);
    }

    /** Runs the work on this thread, and interrupts it if the call has a deadline of its own that passes. */
    @Nullable
    Object runInterruptibly(Work work) throws Throwable {
        AttemptDeadline own = enforcedDeadline();
        if (own == null) {
            return work.run(this);
        }
        Interrupter interrupter =
                new DeadlineInterrupter(own, plan.startsImmediately && !hasWaited && detachedExecutor() == null);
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
            driver.trackNextAttempt();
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

    @Override
    public @Nullable String method() {
        return plan.method;
    }

    /** Ends the attempt with the refusal of one of its own policies. */
    void refuse(RefusedException refusal) {
        end(refusal, Outcome.REFUSED);
        reportRefusal(refusal);
    }

    /** Tells the host that a policy or a gate has refused this call. */
    public void reportRefusal(RefusedException refusal) {
        plan.engine.host().onRefused(this, refusal);
    }

    CallState fork(@Nullable AttemptDeadline deadline, boolean enforced) {
        CallState fork = new CallState(plan, target, arguments);
        copyTo(fork);
        fork.setDeadline(deadline, enforced);
        CallState counted = nearestUnderBreaker();
        fork.forkedFrom = counted == null ? null : new WeakReference<>(counted);
        return fork;
    }

    @Override
    public boolean isUnderBreaker() {
        return nearestUnderBreaker() != null;
    }

    @Override
    public void noteRemoteFailure() {
        CallState counted = nearestUnderBreaker();
        while (counted != null) {
            counted.remoteFailed = true;
            CallState outer = counted.parent();
            counted = outer == null ? null : outer.nearestUnderBreaker();
        }
    }

    private @Nullable CallState nearestUnderBreaker() {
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

    /**
     * Sets the deadline. If it is {@code enforced}, this call's driver stops the work when it passes. An inherited
     * deadline is enforced by the call that set it.
     */
    public void setDeadline(@Nullable AttemptDeadline deadline, boolean enforced) {
        this.deadline = deadline;
        this.enforced = enforced;
    }

    /** The deadline that the driver must enforce. */
    @Nullable
    AttemptDeadline enforcedDeadline() {
        return enforced ? deadline : null;
    }

    /** Refuses the call if its inherited deadline has passed. No dependency was called, so this is not a failure. */
    boolean endIfLate() {
        AttemptDeadline inherited = enforced ? null : deadline();
        if (inherited == null || !inherited.isExpired()) {
            return false;
        }
        end(inherited.exceeded(null), Outcome.REFUSED);
        return true;
    }

    /**
     * Ends the attempt's deadline, and returns whether the attempt met it. A late result becomes a timeout, unless it
     * is a business error, an {@link Error}, or comes from work that has committed a write. If the outcome of a write
     * is unknown, the caller is told that instead.
     */
    public boolean endsInTime(AttemptDeadline own) {
        Outcome outcome = outcome();
        Throwable error = error();
        if (own.equals(own.inForce())
                && own.isExpired()
                && outcome != Outcome.BUSINESS
                && outcome != Outcome.FATAL
                && !(error == null && own.hasCommitted())) {
            own.markReported();
            discardResult();
            Throwable unknown = Causes.find(cause(), OutcomeUnknownException.class);
            if (unknown == null && own.isWriting()) { // The attempt stopped waiting for it, as block() does.
                unknown = new OutcomeUnknownException(own.exceeded(error));
            }
            fail(unknown != null ? unknown : error instanceof DeadlineExceededException ? error : own.exceeded(error));
            return false;
        }
        if (outcome != Outcome.CANCELLED) {
            own.deactivate();
        }
        return true;
    }

    /** Makes the blocking driver run attempts on this executor, or on the caller's thread if it is null. */
    public void detach(@Nullable DetachedExecutor detachedExecutor) {
        detached = new Detached(detachedExecutor, detachedWork());
    }

    @Nullable
    DetachedExecutor detachedExecutor() {
        return detached == null ? null : detached.detachedExecutor;
    }

    void setUnfinishedWork(CompletionStage<?> work) {
        detached = new Detached(detachedExecutor(), work);
    }

    private @Nullable CompletionStage<?> detachedWork() {
        return detached == null ? null : detached.unfinishedWork;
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
        clearAdmissionTime();
        if (remoteFailed) {
            remoteFailed = false;
        }
    }

    /** The last attempt's work, if it may still be running although the caller has stopped waiting for it. */
    public @Nullable CompletionStage<?> unfinishedWork() {
        return driver == null ? detachedWork() : driver.unfinishedWork();
    }

    @Override
    public void whenWorkEnds(Runnable task) {
        CompletionStage<?> work = unfinishedWork();
        if (work == null) {
            task.run();
        } else {
            work.whenComplete((result, failure) -> task.run());
        }
    }

    /**
     * The outcome as a breaker counts it. An exception with which the application itself rejects a request is not a
     * failure, as long as no dependency has failed.
     */
    public Outcome outcomeForBreaker() {
        if (!started) {
            return Outcome.REFUSED;
        }
        Throwable cause = cause();
        if (cause == null || verdict() == Verdict.SUCCESS) {
            return Outcome.SUCCESS;
        }
        return outcome() == Outcome.FAILURE
                        && verdict() == Verdict.NO_OPINION
                        && !remoteFailed
                        && plan.engine.host().isApplicationAnswer(cause)
                ? Outcome.BUSINESS
                : outcome();
    }

    /** Notes that the call's fallback is about to run. */
    public void beginFallback() {
        fellBack = true;
        moveTicketToFallback();
    }

    /** Whether the call's fallback has run. An exception from a fallback gets no second fallback. */
    public boolean hasFallenBack() {
        return fellBack;
    }
}
