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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs a plan without blocking. A subclass adapts one asynchronous type.
 *
 * <p>The driver is a loop that suspends at each wait and each attempt. Three events can resume it: the result, the
 * timer and the caller's cancellation. The first of them completes a future with the next step, and the others find
 * that future complete and do nothing. So only one thread at a time touches the call, and each permit is released once.
 *
 * <p>A step that follows a timer runs the application's code, which may block. So each plan has its own {@linkplain
 * TimeSource#execute(Object, Runnable) groups} of threads: one that delivers its timeouts, and one for each kind of
 * work, such as its later attempts or its fallback.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The ignored stages only run steps, which never throw.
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

    protected final CallState call;
    private final Work work;
    private final TimeSource time;
    private final UnaryOperator<Runnable> contextRestorer;
    private final @Nullable Supervision supervision;
    private final Permit[] held;
    private final List<Permit> heldByStream = new ArrayList<>(0);
    private int depth;
    private boolean trackNext;
    /** Whether the supervision is held, as a permit outside all others. */
    private boolean supervised;

    private @Nullable Thread startingThread;
    /** Whether the current step runs on one of the threads that deliver the plan's timeouts. */
    private boolean deliversTimeout;

    /** Why the caller's context could not be restored on the current step's thread. */
    private @Nullable Throwable contextFailure;

    private long answeredAt;
    private @Nullable CompletionStage<?> unfinishedWork;
    private volatile boolean cancelled;
    private volatile Runnable onCancel = () -> {};

    protected AsyncDriver(CallState call, Work work) {
        this.call = call;
        this.work = work;
        this.time = call.plan.engine.time();
        this.contextRestorer = call.plan.engine.host().captureContext();
        Supervisor supervisor = call.attached(Supervisor.class);
        this.supervision = supervisor == null ? null : supervisor.supervise(call);
        this.held = new Permit[call.plan.policies.length];
    }

    /** Adapts what the method returned. {@code tracked} means that a permit is held until the work really ends. */
    protected abstract Attempt attempt(@Nullable Object returned, boolean tracked);

    /** Runs the code, or returns an attempt that will. */
    Attempt begin(Work code, boolean tracked) throws Throwable {
        return attempt(call.runInterruptibly(code), tracked);
    }

    final boolean isOnStartingThread() {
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
        drive(supervision == null ? this::acquireNext : () -> supervision);
        startingThread = null;
    }

    public final void cancel() {
        cancelled = true;
        onCancel.run();
    }

    protected final boolean isCancelled() {
        return cancelled;
    }

    /** Releases the permits that the stream held. Call it once, after {@link #finish} has begun. */
    protected final void endStream(@Nullable Throwable error) {
        if (error != null) {
            call.fail(error);
        }
        heldByStream.forEach(permit -> permit.release(call));
    }

    void trackNextAttempt() {
        trackNext = true;
    }

    long answeredAt() {
        return answeredAt;
    }

    @Nullable
    CompletionStage<?> unfinishedWork() {
        return unfinishedWork;
    }

    /** Runs steps in a loop. Each returns the next decision of the policy at {@code depth}, or null to suspend. */
    private void drive(Supplier<? extends @Nullable Decision> first) {
        Supplier<? extends @Nullable Decision> step = first;
        while (true) {
            Decision decision;
            try {
                decision = step.get();
            } catch (Throwable thrown) {
                call.abort(thrown);
                decision = Decision.DONE;
            }
            if (decision == null) {
                return;
            } else if (decision == supervision) {
                supervised = true;
                step = this::acquireNext;
            } else if (decision instanceof Permit permit) {
                if (supervision != null && permit.isProbe()) {
                    supervision.onProbe();
                }
                held[depth++] = permit;
                step = this::acquireNext;
            } else if (decision instanceof Decision.Refusal refusal) {
                call.refuse(refusal.exception());
                step = supervision == null ? this::releaseNext : () -> supervision.onRefusal(call.plan.policies[depth]);
            } else if (decision instanceof Decision.Wait wait) {
                step = () -> await(supervision == null ? wait : supervision.onWait(wait));
            } else if (decision instanceof Decision.Instead instead) {
                step = () -> deliversTimeout ? moveToOwnGroup(instead) : run(work.replaceWith(instead.work()), false);
            } else {
                step = this::releaseNext;
            }
        }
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
            finish();
            return null;
        }
        Permit permit = held[--depth];
        if (isStream() && call.outcome() == Outcome.SUCCESS && permit.spansStream()) {
            heldByStream.add(permit);
            return Decision.DONE;
        }
        return permit.release(call);
    }

    private @Nullable Decision await(Decision.Wait wait) {
        long start = time.nanos();
        CompletableFuture<Supplier<Decision>> next = new CompletableFuture<>();
        Runnable timer =
                time.scheduleTimeout(start, wait.nanos(), () -> wait.signal().complete(null));
        // The signal arrives on the timer's thread, or on the thread of a call that frees a slot. Neither of them may
        // run this call's work.
        wait.signal().thenRun(() -> resumeIn(groupOf(work), next, wait.resume()));
        suspend(next, wait.giveUp(), () -> {
            timer.run();
            call.addSpent(time.nanos() - start);
        });
        return null;
    }

    private @Nullable Decision moveToOwnGroup(Decision.Instead instead) {
        CompletableFuture<Supplier<Decision>> next = new CompletableFuture<>();
        suspend(next, () -> Decision.DONE, () -> {});
        resumeIn(groupOf(instead.work()), next, () -> instead);
        return null;
    }

    /** A result is {@code judged} if it is the guarded code's own, and no stream. */
    private @Nullable Decision run(Work code, boolean judged) {
        call.discardResult();
        unfinishedWork = null;
        if (contextFailure != null) { // The code must not run as another user, or as none.
            call.abort(contextFailure);
            return Decision.DONE;
        }
        Attempt attempt;
        Call outer = CurrentCall.get();
        CurrentCall.set(call);
        try {
            boolean tracked =
                    trackNext && call.started(); // After a refusal, this code is a fallback, which holds no permit.
            trackNext = false;
            attempt = begin(code, tracked);
        } catch (Throwable thrown) {
            answeredAt = time.nanos();
            call.fail(thrown);
            return Decision.DONE;
        } finally {
            CurrentCall.set(outer);
        }
        AttemptDeadline deadline = call.enforcedDeadline();
        CompletableFuture<Supplier<Decision>> next = new CompletableFuture<>();
        Runnable timer = () -> {};
        if (deadline != null) {
            Supplier<Decision> timedOut = () -> {
                unfinishedWork = attempt.stop(false);
                call.fail(deadline.exceeded(null));
                return Decision.DONE;
            };
            if (deadline.nanosToWait() == 0) {
                next.complete(timedOut);
            } else {
                LongSupplier patience = () -> {
                    long nanos = deadline.nanosToWait();
                    return nanos > 0 ? nanos : attempt.nanosToUnwind();
                };
                Runnable deliver = () -> resumeIn(call.plan, next, () -> {
                    deliversTimeout = true;
                    return timedOut.get();
                });
                timer = DeadlineTimer.once(time, patience, deliver)::close;
            }
        }
        Runnable cancelTimer = timer;
        suspend(
                next,
                () -> {
                    unfinishedWork = attempt.stop(true);
                    return Decision.DONE;
                },
                () -> {
                    cancelTimer.run();
                    answeredAt = time.nanos();
                });
        if (!next.isDone()) {
            try {
                attempt.start((value, error) -> next.complete(() -> setResult(value, error, judged)));
            } catch (Throwable thrown) {
                next.complete(() -> setResult(null, thrown, judged));
            }
        }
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

    private Object groupOf(Work code) {
        return List.of(call.plan, code.getClass());
    }

    private void resumeIn(Object group, CompletableFuture<Supplier<Decision>> next, Supplier<Decision> step) {
        time.execute(group, () -> next.complete(step));
    }

    private void suspend(CompletableFuture<Supplier<Decision>> next, Supplier<Decision> ifCancelled, Runnable cleanUp) {
        deliversTimeout = false;
        onCancel = () -> next.complete(ifCancelled);
        // A cancellation that arrived before the line above ran the previous handler, which did nothing.
        if (cancelled) {
            next.complete(ifCancelled);
        }
        next.thenAccept(step -> {
            Runnable resume = () -> {
                cleanUp.run();
                drive(step);
            };
            // If the result was ready at once, we are still on the caller's thread and its context is in place.
            if (isOnStartingThread()) {
                resume.run();
            } else {
                runInCallersContext(resume);
            }
        });
    }

    /** Whatever becomes of the context, the step must run, or the call would never end and keep its permits. */
    private void runInCallersContext(Runnable step) {
        AtomicBoolean began = new AtomicBoolean();
        try {
            contextRestorer
                    .apply(() -> {
                        began.set(true);
                        contextFailure = null;
                        step.run();
                    })
                    .run();
        } catch (Throwable thrown) {
            if (!began.get()) {
                contextFailure = thrown;
                step.run();
            }
        }
    }
}
