package dev.resilience.core.internal.engine;

import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Supervisor;
import dev.resilience.core.spi.Supervisor.Supervision;
import dev.resilience.core.spi.Work;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a plan without blocking. A subclass adapts one asynchronous type.
 *
 * <p>The driver is a loop that suspends at each wait and each attempt. A {@link Pause} resumes it.
 *
 * <p>A step that follows a timer runs the application's code, which may block. So each plan has its own {@linkplain
 * TimeSource#execute(Object, Runnable) groups} of threads: one that delivers its timeouts, and one for each kind of
 * work, such as its later attempts or its fallback.
 */
public abstract class AsyncDriver {
    /** The future or publisher that a method returned. */
    protected interface Attempt {
        /** Starts waiting for the result, and passes its value or error to {@code done}. */
        void start(BiConsumer<@Nullable Object, @Nullable Throwable> done);

        /**
         * Stops waiting for the result. This may be called before {@link #start}.
         *
         * @return a stage that completes when the work ends, if the work may still be running
         */
        @Nullable
        CompletionStage<?> stop(boolean cancelledByCaller);

        /** How much longer to wait after the deadline before stopping the attempt. It is called until it returns 0. */
        default long nanosToUnwind() {
            return 0;
        }
    }

    /** A result that is already available, so that the loop does not need to be suspended. */
    private record Ready(@Nullable Object value) implements Attempt {
        @Override
        public void start(BiConsumer<@Nullable Object, @Nullable Throwable> done) {
            done.accept(value, null);
        }

        @Override
        public @Nullable CompletionStage<?> stop(boolean cancelledByCaller) {
            return null;
        }
    }

    protected static Attempt ready(@Nullable Object value) {
        return new Ready(value);
    }

    protected final CallState call;
    private final Work work;
    private final @Nullable Supervision supervision;
    private final Permit[] held;
    private @Nullable List<Permit> heldByStream;
    private int depth;
    private boolean trackNext;
    private boolean finished;
    /** Whether the supervision is held, as a permit outside all others. */
    private boolean supervised;

    private @Nullable Thread startingThread;
    /** Whether the current step runs on one of the threads that deliver the plan's timeouts. */
    private boolean onTimeoutThread;
    /** Captured at the first pause. */
    private @Nullable CapturedContext capturedContext;

    private @Nullable CompletionStage<?> unfinishedWork;
    private volatile boolean cancelled;
    private volatile @Nullable Pause pause;

    protected AsyncDriver(CallState call, Work work) {
        this.call = call;
        this.work = work;
        Supervisor supervisor = call.attached(Supervisor.class);
        this.supervision = supervisor == null ? null : supervisor.supervise(call);
        this.held = new Permit[call.plan.policies.length];
    }

    /** Adapts what the method returned. {@code tracked} means that a permit is held until the work really ends. */
    protected abstract Attempt attempt(@Nullable Object returned, boolean tracked) throws Throwable;

    /** Runs the code, or returns an attempt that will. */
    Attempt begin(Work code, boolean tracked) throws Throwable {
        return attempt(call.runInterruptibly(code), tracked);
    }

    /** Whether this thread is inside {@link #start}. */
    protected final boolean isOnStartingThread() {
        return Thread.currentThread().equals(startingThread);
    }

    /** Hands the call's result to the caller. */
    protected abstract void finish();

    /** Whether the result is a stream. A success then means only a first element, and {@link #endStream} follows. */
    protected boolean isStream() {
        return false;
    }

    public final void start() {
        call.driver = this;
        startingThread = Thread.currentThread();
        drive(supervision == null ? decide(this::acquireNext) : supervision);
        startingThread = null;
    }

    public void cancel() {
        cancelled = true;
        Pause current = pause;
        if (current != null) {
            current.cancel();
        }
    }

    protected final boolean isCancelled() {
        return cancelled;
    }

    /** Releases the permits that the stream held. Call it once, after {@link #finish} has begun. */
    protected final void endStream(@Nullable Throwable error) {
        if (heldByStream == null) {
            return;
        }
        if (error != null) {
            call.fail(error);
        }
        heldByStream.forEach(permit -> permit.release(call));
    }

    void trackNextAttempt() {
        trackNext = true;
    }

    @Nullable
    CompletionStage<?> unfinishedWork() {
        return unfinishedWork;
    }

    /** Carries out decisions until one of them suspends the loop. Null means that it is suspended. */
    private void drive(@Nullable Decision first) {
        Decision decision = first;
        while (decision != null) {
            try {
                decision = follow(decision);
            } catch (Throwable thrown) {
                decision = abort(thrown);
            }
        }
    }

    private Decision abort(Throwable thrown) {
        call.abort(thrown);
        return Decision.DONE;
    }

    /** Carries out a decision of the policy at {@code depth}, and returns the next one. */
    private @Nullable Decision follow(Decision decision) {
        if (decision == Decision.DONE) {
            return releaseNext();
        }
        if (decision instanceof Decision.Refusal refusal) {
            call.refuse(refusal.exception());
            return supervision == null ? Decision.DONE : supervision.onRefusal(call.plan.policies[depth]);
        }
        if (decision instanceof Decision.Wait wait) {
            return await(supervision == null ? wait : supervision.onWait(wait));
        }
        if (decision instanceof Decision.Instead instead) {
            return onTimeoutThread ? moveToOwnGroup(instead) : run(work.replaceWith(instead.work()), false);
        }
        if (decision == supervision) {
            supervised = true;
            return acquireNext();
        }
        Permit permit = (Permit) decision;
        if (supervision != null && permit.isProbe()) {
            supervision.onProbe();
        }
        held[depth++] = permit;
        return acquireNext();
    }

    private @Nullable Decision acquireNext() {
        if (cancelled || (depth >= call.plan.fallbackDepth && call.endIfLate())) {
            return Decision.DONE;
        }
        if (depth < held.length) {
            return call.plan.acquire(depth, call);
        }
        call.setStarted(true);
        return run(work, !isStream());
    }

    private @Nullable Decision releaseNext() {
        if (cancelled && call.outcome() != Outcome.CANCELLED) {
            call.discardResult();
            call.end(new CancellationException(), Outcome.CANCELLED);
        }
        if (depth == 0) {
            if (supervised) {
                supervised = false;
                return Objects.requireNonNull(supervision).release(call);
            }
            if (!finished) { // If the caller's own code throws, the loop comes here again.
                finished = true;
                finish();
            }
            return null;
        }
        Permit permit = held[--depth];
        if (isStream() && call.outcome() == Outcome.SUCCESS && permit.spansStream()) {
            heldByStream = heldByStream != null ? heldByStream : new ArrayList<>(2);
            heldByStream.add(permit);
            return Decision.DONE;
        }
        return permit.release(call);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The ignored stage only hands a step to another thread.
    private @Nullable Decision await(Decision.Wait wait) {
        Runnable endWait = call.beginWait(wait);
        Pause waiting = new Pause(this) {
            @Override
            Decision onCancel() {
                return wait.giveUp().get();
            }

            @Override
            void onEnd() {
                endWait.run();
            }
        };
        suspend(waiting);
        // The signal arrives on the timer's thread, or on the thread of a call that frees a slot. Neither of them may
        // run this call's work.
        wait.signal().thenRun(() -> waiting.resumeIn(groupOf(work), wait.resume()));
        return null;
    }

    private @Nullable Decision moveToOwnGroup(Decision.Instead instead) {
        Pause moving = new Pause(this);
        suspend(moving);
        moving.resumeIn(groupOf(instead.work()), () -> instead);
        return null;
    }

    private Object groupOf(Work code) {
        return List.of(call.plan, code.getClass());
    }

    /** Runs one attempt. A result is classified only if it comes from the guarded code, and is not a stream. */
    private @Nullable Decision run(Work code, boolean classifiesResult) {
        call.discardResult();
        unfinishedWork = null;
        Throwable contextFailure = capturedContext == null ? null : capturedContext.failure();
        if (contextFailure != null) { // The code must not run as another user, or as none.
            return abort(contextFailure);
        }
        Attempt attempt;
        Call outer = CurrentCall.get();
        CurrentCall.set(call);
        try {
            // After a refusal, this code is a fallback, which holds no permit.
            boolean tracked = trackNext && call.started();
            trackNext = false;
            attempt = begin(code, tracked);
        } catch (Throwable thrown) {
            call.stopStopwatch();
            return setResult(null, thrown, classifiesResult);
        } finally {
            CurrentCall.set(outer);
        }
        if (attempt instanceof Ready ready) {
            call.stopStopwatch();
            return setResult(ready.value, null, classifiesResult);
        }
        new AttemptPause(this, attempt, classifiesResult).start();
        return null;
    }

    Decision setResult(@Nullable Object value, @Nullable Throwable error, boolean classifiesResult) {
        if (error != null) {
            call.fail(error);
        } else if (classifiesResult) {
            call.returned(value);
        } else {
            call.succeed(value);
        }
        return Decision.DONE;
    }

    /** Stops waiting for the attempt, whose work may still be running. */
    void stop(Attempt attempt, boolean cancelledByCaller) {
        unfinishedWork = attempt.stop(cancelledByCaller);
    }

    void noteTimeoutThread() {
        onTimeoutThread = true;
    }

    /** Suspends the loop. From here on, another thread may claim the pause and own the call. */
    void suspend(Pause next) {
        onTimeoutThread = false;
        if (capturedContext == null) {
            capturedContext = new CapturedContext(call.plan.engine.host());
        }
        pause = next;
        // A cancellation that arrived before the line above found the previous pause, and did nothing.
        if (cancelled) {
            next.cancel();
        }
    }

    /** Resumes the loop in the caller's context. On the starting thread, that context is still in place. */
    void resume(Supplier<Decision> step) {
        if (isOnStartingThread()) {
            drive(decide(step));
        } else {
            Objects.requireNonNull(capturedContext).run(() -> drive(decide(step)));
        }
    }

    private @Nullable Decision decide(Supplier<? extends @Nullable Decision> step) {
        try {
            return step.get();
        } catch (Throwable thrown) {
            return abort(thrown);
        }
    }
}
