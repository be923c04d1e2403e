package dev.resilience.internal.messaging;

import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Supervisor;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes one call of a delivery wait. The driver does the waiting, in short steps, so it needs no extra thread. */
abstract class WaitingSupervision implements Supervisor.Supervision {
    /** How soon a wait notices that its container is stopping. */
    static final long STEP_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A guard is asked at least this often, so that a changed setting takes effect. */
    static final long MAX_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long MIN_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** A deadline is postponed by this much more than a step, in case the step's timer is late. */
    private static final long TIMER_MARGIN_NANOS = TimeUnit.SECONDS.toNanos(1);

    protected final Delivery delivery;
    protected final Call call;
    private long backoff = MIN_PAUSE_NANOS;
    private long waited;
    private boolean waiting;
    private @Nullable Wait currentStep;

    WaitingSupervision(Delivery delivery, Call call) {
        this.delivery = delivery;
        this.call = call;
    }

    /** Ends the call if its wait must end for a reason other than the broker's, and returns whether it did. */
    protected abstract boolean endIfWaitedTooLong(long waitedNanos);

    /** Waits for the refusal's retry-after time. If it has none, it uses exponential backoff. */
    protected final Decision waitAfter(RefusedException refusal, Supplier<Decision> next) {
        long nanos = refusal.retryAfter()
                .map(after -> after.compareTo(Duration.ofNanos(MAX_PAUSE_NANOS)) < 0
                        ? Math.max(after.toNanos(), MIN_PAUSE_NANOS)
                        : MAX_PAUSE_NANOS)
                .orElse(backoff);
        backoff = Math.min(2 * backoff, MAX_PAUSE_NANOS);
        return pause(nanos, refusal, next);
    }

    protected final Decision pause(long nanos, @Nullable RefusedException refusal, Supplier<Decision> next) {
        if (!delivery.isOpen() || delivery.endIfMustReturnToBroker(call) || endIfWaitedTooLong(waited)) {
            return endWaitEarly();
        }
        if (nanos <= 0) {
            return next.get();
        }
        if (!waiting) {
            waiting = true;
            delivery.callBeganWaiting();
        }
        long step = Math.min(nanos, STEP_NANOS);
        long start = delivery.now();
        postponeDeadlines(step + TIMER_MARGIN_NANOS);
        currentStep = new Wait(
                step,
                () -> {
                    delivery.waited(delivery.now() - start, refusal);
                    long elapsed = delivery.now() - start;
                    waited += elapsed;
                    postponeDeadlines(elapsed - step - TIMER_MARGIN_NANOS);
                    return pause(nanos - Math.max(step, elapsed), refusal, next);
                },
                () -> {
                    postponeDeadlines(delivery.now() - start - step - TIMER_MARGIN_NANOS);
                    if (delivery.isOnConsumerThread() && Thread.currentThread().isInterrupted()) {
                        delivery.returnToBroker(call, "its consumer was interrupted");
                    }
                    return endWaitEarly();
                });
        return currentStep;
    }

    /**
     * A guard's own wait, such as {@code maxWait} or a retry's backoff, also blocks the consumer. So it is split into
     * steps too.
     */
    @Override
    @SuppressWarnings("ReferenceEquality")
    public final Wait onWait(Wait wait) {
        return wait == currentStep || !delivery.isOpen() ? wait : inSteps(wait, delivery.now());
    }

    private Wait inSteps(Wait whole, long wholeStart) {
        long start = delivery.now();
        long left = whole.nanos() - (start - wholeStart);
        CompletableFuture<@Nullable Void> signal = new CompletableFuture<>();
        var unused = whole.signal().thenRun(() -> signal.complete(null));
        Supplier<Decision> resume = () -> {
            delivery.waited(delivery.now() - start, null);
            if (left <= STEP_NANOS || whole.signal().isDone() || delivery.now() - wholeStart >= whole.nanos()) {
                whole.signal().complete(null);
                return whole.resume().get();
            }
            if (delivery.isOpen() && delivery.mustStop()) {
                // The guard removes the call from its queue. Its refusal must not reach a fallback.
                var unusedRefusal = whole.giveUp().get();
                delivery.returnToBroker(call, "its consumer is stopping");
                return DONE;
            }
            return inSteps(whole, wholeStart);
        };
        currentStep = new Wait(Math.max(0, Math.min(left, STEP_NANOS)), signal, resume, whole.giveUp());
        return currentStep;
    }

    /** The decision when a wait ends early. */
    protected Decision endWaitEarly() {
        return end();
    }

    /**
     * A timeout around the call limits only its work. If it also counted waits, a refusal would still make the message
     * fail.
     */
    protected final void postponeDeadlines(long nanos) {
        DeadlineScope deadline = call.deadline();
        if (deadline != null) {
            deadline.postpone(nanos);
        }
    }

    /** Makes the driver run the call from its first policy, as if it were new. */
    protected Decision runAgain() {
        call.nestIn(call.parent());
        call.setStarted(false);
        call.succeed(null);
        return this;
    }

    /** Ends the supervision, and leaves the call's result unchanged. */
    protected final Decision end() {
        if (waiting) {
            waiting = false;
            delivery.waits().callEnded();
        }
        return DONE;
    }
}
