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
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs a plan without blocking. A subclass adapts one asynchronous type.
 *
 * <p>The run is a loop that stops at each wait and each attempt. Whatever ends the stop first (the result, the timer or
 * the caller's cancel) completes one future with the next step, and so carries the loop on. The others find that future
 * complete and do nothing. That is why one thread at a time touches the call, and each permit is released once.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The stages that are dropped run steps, which throw nothing.
public abstract class AsyncDriver {
    /** What a method returned, as something to wait for. */
    protected interface Attempt {
        /** Reports a value or an error. */
        void start(BiConsumer<@Nullable Object, @Nullable Throwable> done);

        /** Nobody waits any longer. Returns the work if it may run on. This can come before {@link #start}. */
        @Nullable
        CompletionStage<?> stop(boolean cancelledByCaller);
    }

    protected final CallState call;
    private final Work work;
    private final TimeSource time;
    private final UnaryOperator<Runnable> context;
    private final @Nullable Supervision supervision;
    private final Permit[] held;
    private final List<Permit> heldByStream = new ArrayList<>(0);
    private int depth;
    private boolean watchNext;
    /** Whether the supervision is held, as a permit outside all others. */
    private boolean supervised;

    private @Nullable Thread starter;
    private long answeredAt;
    private @Nullable CompletionStage<?> runningOn;
    private volatile boolean cancelled;
    private volatile Runnable onCancel = () -> {};

    protected AsyncDriver(CallState call, Work work) {
        this.call = call;
        this.work = work;
        this.time = call.plan.engine.time();
        this.context = call.plan.engine.host().captureContext();
        Supervisor supervisor = call.attached(Supervisor.class);
        this.supervision = supervisor == null ? null : supervisor.supervise(call);
        this.held = new Permit[call.plan.policies.length];
    }

    /** Adapts what the method returned. If it is {@code watched}, a permit waits for the work's real end. */
    protected abstract Attempt attempt(@Nullable Object returned, boolean watched);

    /** Hands the call's result to the caller. */
    protected abstract void finish();

    /** Whether a success is only a first element, and {@link #endStream} follows. */
    protected boolean isStream() {
        return false;
    }

    public final void start() {
        call.driver = this;
        starter = Thread.currentThread();
        drive(supervision == null ? this::goIn : () -> supervision);
        starter = null;
    }

    public final void cancel() {
        cancelled = true;
        onCancel.run();
    }

    protected final boolean isCancelled() {
        return cancelled;
    }

    /** To be called once, and after {@link #finish} has begun. */
    protected final void endStream(@Nullable Throwable error) {
        if (error != null) {
            call.fail(error);
        }
        heldByStream.forEach(permit -> permit.release(call));
    }

    void watchNextAttempt() {
        watchNext = true;
    }

    long answeredAt() {
        return answeredAt;
    }

    @Nullable
    CompletionStage<?> runningOn() {
        return runningOn;
    }

    /** A step gives the next decision of the policy at {@code depth}, or null when the loop must stop. */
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
                step = this::goIn;
            } else if (decision instanceof Permit permit) {
                if (supervision != null && permit.isProbe()) {
                    supervision.onProbe();
                }
                held[depth++] = permit;
                step = this::goIn;
            } else if (decision instanceof Decision.Refusal refusal) {
                call.end(refusal.exception(), Outcome.REFUSED);
                step = supervision == null ? this::goOut : () -> supervision.onRefusal(call.plan.policies[depth]);
            } else if (decision instanceof Decision.Wait wait) {
                step = () -> await(supervision == null ? wait : supervision.onWait(wait));
            } else if (decision instanceof Decision.Instead instead) {
                step = () -> run(work.replaceWith(instead.work()));
            } else {
                step = this::goOut;
            }
        }
    }

    private @Nullable Decision goIn() {
        if (cancelled || (depth >= call.plan.pastFallbacks && call.endIfLate())) {
            return Decision.DONE;
        }
        if (depth < held.length) {
            return call.plan.acquire(depth, call);
        }
        call.setStarted(true);
        return run(work);
    }

    private @Nullable Decision goOut() {
        if (cancelled && call.outcome() != Outcome.CANCELLED) {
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
        Runnable timer = time.schedule(wait.nanos(), () -> wait.signal().complete(null));
        // The signal comes on the timer's thread, or on that of a call that frees a slot. Neither may run our work.
        wait.signal().thenRun(() -> hop(next, wait.resume()));
        stopAt(next, wait.giveUp(), () -> {
            timer.run();
            call.addSpent(time.nanos() - start);
        });
        return null;
    }

    private @Nullable Decision run(Work code) {
        runningOn = null;
        Attempt attempt;
        Call outer = CurrentCall.get();
        CurrentCall.set(call);
        try {
            boolean watched =
                    watchNext && call.started(); // After a refusal, this is a fallback, which holds no permit.
            watchNext = false;
            attempt = attempt(call.runInterruptibly(code), watched);
        } catch (Throwable thrown) {
            answeredAt = time.nanos();
            call.fail(thrown);
            return Decision.DONE;
        } finally {
            CurrentCall.set(outer);
        }
        AttemptDeadline deadline = call.timer();
        CompletableFuture<Supplier<Decision>> next = new CompletableFuture<>();
        Runnable timer = () -> {};
        if (deadline != null) {
            Supplier<Decision> timedOut = () -> {
                runningOn = attempt.stop(false);
                call.fail(deadline.exceeded(null));
                return Decision.DONE;
            };
            if (deadline.patienceNanos() == 0) {
                next.complete(timedOut);
            } else {
                timer = DeadlineTimer.once(time, deadline::patienceNanos, () -> hop(next, timedOut))::close;
            }
        }
        Runnable cancelTimer = timer;
        stopAt(
                next,
                () -> {
                    runningOn = attempt.stop(true);
                    return Decision.DONE;
                },
                () -> {
                    cancelTimer.run();
                    answeredAt = time.nanos();
                });
        if (!next.isDone()) {
            try {
                attempt.start((value, error) -> next.complete(() -> settle(value, error)));
            } catch (Throwable thrown) {
                next.complete(() -> settle(null, thrown));
            }
        }
        return null;
    }

    private Decision settle(@Nullable Object value, @Nullable Throwable error) {
        if (error == null) {
            call.succeed(value);
        } else {
            call.fail(error);
        }
        return Decision.DONE;
    }

    private void hop(CompletableFuture<Supplier<Decision>> next, Supplier<Decision> step) {
        time.execute(() -> next.complete(step));
    }

    private void stopAt(CompletableFuture<Supplier<Decision>> next, Supplier<Decision> ifCancelled, Runnable tidy) {
        onCancel = () -> next.complete(ifCancelled);
        // A cancel that came before the line above found the previous stop.
        if (cancelled) {
            next.complete(ifCancelled);
        }
        next.thenAccept(step -> {
            Runnable goOn = () -> {
                tidy.run();
                drive(step);
            };
            // A result that was ready at once finds the caller's context still in place.
            (Thread.currentThread().equals(starter) ? goOn : context.apply(goOn)).run();
        });
    }
}
