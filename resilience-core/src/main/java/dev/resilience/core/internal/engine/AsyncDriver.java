package dev.resilience.core.internal.engine;

import dev.resilience.core.TimeSource;
import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.internal.deadline.DeadlineTimer;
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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a plan without blocking. A subclass adapts one asynchronous type.
 *
 * <p>The driver is a loop that suspends at each wait and each attempt. Three events can resume it: the result, the
 * timer and the caller's cancellation. The first of them claims the {@link Pause}, and the others find
 * it claimed and do nothing. So only one thread at a time touches the call, and each permit is released once.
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

        /** How much longer to wait before it is stopped, now that its deadline has passed. It is asked until it is 0. */
        default long nanosToUnwind() {
            return 0;
        }
    }

    /** A result that has its value already, so that the loop need not be suspended. */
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
    private boolean deliversTimeout;
    /** Captured at the first pause. */
    private @Nullable CallersContext callersContext;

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
        if (error != null) {
            call.fail(error);
        }
        if (heldByStream != null) {
            heldByStream.forEach(permit -> permit.release(call));
        }
    }

    void trackNextAttempt() {
        trackNext = true;
    }

    @Nullable
    CompletionStage<?> unfinishedWork() {
        return unfinishedWork;
    }

    /** Follows decisions until one of them suspends the loop, which null stands for. */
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
            return deliversTimeout ? moveToOwnGroup(instead) : run(work.replaceWith(instead.work()), false);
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
        TimeSource time = call.plan.engine.time();
        long start = time.nanos();
        call.forgetTime();
        Runnable timer =
                time.scheduleTimeout(start, wait.nanos(), () -> wait.signal().complete(null));
        Pause waiting = new Pause() {
            @Override
            Decision onCancel() {
                return wait.giveUp().get();
            }

            @Override
            void onEnd() {
                timer.run();
                call.addSpent(time.nanos() - start);
            }
        };
        waiting.begin();
        // The signal arrives on the timer's thread, or on the thread of a call that frees a slot. Neither of them may
        // run this call's work.
        wait.signal().thenRun(() -> waiting.resumeIn(groupOf(work), wait.resume()));
        return null;
    }

    private @Nullable Decision moveToOwnGroup(Decision.Instead instead) {
        Pause moving = new Pause();
        moving.begin();
        moving.resumeIn(groupOf(instead.work()), () -> instead);
        return null;
    }

    private Object groupOf(Work code) {
        return List.of(call.plan, code.getClass());
    }

    /** A result is {@code judged} if it is the guarded code's own, and no stream. */
    private @Nullable Decision run(Work code, boolean judged) {
        call.discardResult();
        unfinishedWork = null;
        Throwable contextFailure = callersContext == null ? null : callersContext.failure();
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
            return setResult(null, thrown, judged);
        } finally {
            CurrentCall.set(outer);
        }
        if (attempt instanceof Ready ready) {
            call.stopStopwatch();
            return setResult(ready.value, null, judged);
        }
        new AttemptPause(attempt, judged).start();
        return null;
    }

    private Decision setResult(@Nullable Object value, @Nullable Throwable error, boolean judged) {
        if (error != null) {
            call.fail(error);
        } else if (judged) {
            call.returned(value);
        } else {
            call.succeed(value);
        }
        return Decision.DONE;
    }

    /** If a result was ready at once, this is still the caller's thread, and its context is in place. */
    private void driveInCallersContext(Supplier<Decision> step) {
        if (isOnStartingThread()) {
            drive(decide(step));
        } else {
            Objects.requireNonNull(callersContext).run(() -> drive(decide(step)));
        }
    }

    private @Nullable Decision decide(Supplier<? extends @Nullable Decision> step) {
        try {
            return step.get();
        } catch (Throwable thrown) {
            return abort(thrown);
        }
    }

    /** One suspension of the loop. Its flag is set by the event that claims it. */
    private class Pause extends AtomicBoolean {
        /** From here on, another thread may claim it and own the call. */
        final void begin() {
            deliversTimeout = false;
            if (callersContext == null) {
                callersContext = new CallersContext(call.plan.engine.host());
            }
            pause = this;
            // A cancellation that arrived before the line above found the previous pause, and did nothing.
            if (cancelled) {
                cancel();
            }
        }

        Decision onCancel() {
            return Decision.DONE;
        }

        void onEnd() {}

        final void cancel() {
            resume(this::onCancel);
        }

        final void resume(Supplier<Decision> step) {
            if (!get() && !getAndSet(true)) {
                onEnd();
                driveInCallersContext(step);
            }
        }

        final void resumeIn(Object group, Supplier<Decision> step) {
            call.plan.engine.time().execute(group, () -> resume(step));
        }
    }

    /** Waits for an attempt's result, or for its deadline. */
    private final class AttemptPause extends Pause implements BiConsumer<@Nullable Object, @Nullable Throwable> {
        private final Attempt attempt;
        private final boolean judged;
        private volatile @Nullable Runnable cancelTimer;

        AttemptPause(Attempt attempt, boolean judged) {
            this.attempt = attempt;
            this.judged = judged;
        }

        void start() {
            AttemptDeadline deadline = call.enforcedDeadline();
            begin();
            if (deadline != null) {
                watch(deadline);
            }
            if (!get()) {
                try {
                    attempt.start(this);
                } catch (Throwable thrown) {
                    accept(null, thrown);
                }
            }
        }

        private void watch(AttemptDeadline deadline) {
            if (deadline.nanosToWait() == 0) {
                resume(() -> timeOut(deadline));
            } else {
                keep(deadline.scheduleAtEarliestEnd(false, () -> onDue(deadline)));
            }
        }

        /** The deadline may have moved meanwhile, and a write or the attempt itself may need a little longer. */
        private void onDue(AttemptDeadline deadline) {
            LongSupplier patience = () -> {
                long nanos = deadline.nanosToWait();
                return get() ? -1 : nanos > 0 ? nanos : attempt.nanosToUnwind();
            };
            Runnable deliver = () -> resumeIn(call.plan, () -> {
                deliversTimeout = true;
                return timeOut(deadline);
            });
            keep(DeadlineTimer.once(deadline.time(), patience, deliver)::close);
        }

        private void keep(Runnable cancel) {
            cancelTimer = cancel;
            if (get()) { // Whoever claimed this pause may not have seen the timer.
                cancel.run();
            }
        }

        private Decision timeOut(AttemptDeadline deadline) {
            unfinishedWork = attempt.stop(false);
            return setResult(null, deadline.exceeded(null), judged);
        }

        @Override
        public void accept(@Nullable Object value, @Nullable Throwable error) {
            resume(() -> setResult(value, error, judged));
        }

        @Override
        Decision onCancel() {
            unfinishedWork = attempt.stop(true);
            return Decision.DONE;
        }

        @Override
        void onEnd() {
            Runnable cancel = cancelTimer;
            if (cancel != null) {
                cancel.run();
            }
            call.stopStopwatch();
        }
    }
}
