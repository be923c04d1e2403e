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

/** How one call of a delivery waits. The driver does the waiting, in short steps, so no thread is taken for it. */
abstract class WaitingSupervision implements Supervisor.Supervision {
    /** How soon a wait notices that its container is stopping. */
    static final long STEP_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A guard is asked at least this often, so that a changed setting takes effect. */
    static final long MAX_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long MIN_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** A deadline is moved ahead by this much more than a step, in case the step's timer is late. */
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

    /** Whether something other than the broker's needs ends the wait. It then ends the call too. */
    protected abstract boolean endsWait(long waitedNanos);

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
        if (!delivery.isOpen() || delivery.endIfMustGoBack(call) || endsWait(waited)) {
            return cutShort();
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
                        delivery.sendBack(call, "its consumer was interrupted");
                    }
                    return cutShort();
                });
        return currentStep;
    }

    /** A guard's own wait, such as {@code maxWait} or a retry's backoff, holds up the consumer too. */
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
                delivery.sendBack(call, "its consumer is stopping");
                return DONE;
            }
            return inSteps(whole, wholeStart);
        };
        currentStep = new Wait(Math.max(0, Math.min(left, STEP_NANOS)), signal, resume, whole.giveUp());
        return currentStep;
    }

    /** The decision when a wait ends early. */
    protected Decision cutShort() {
        return end();
    }

    /**
     * A timeout around the call limits its work. If it also counted waits, a refusal would still make the message fail.
     */
    protected final void postponeDeadlines(long nanos) {
        DeadlineScope deadline = call.deadline();
        if (deadline != null) {
            deadline.postpone(nanos);
        }
    }

    /** Makes the driver run the call from its first policy, as if it were new. */
    protected Decision again() {
        call.nestIn(call.parent());
        call.setStarted(false);
        call.succeed(null);
        return this;
    }

    /** Leaves the call with the result that it has. */
    protected final Decision end() {
        if (waiting) {
            waiting = false;
            delivery.waitingCallEnded();
        }
        return DONE;
    }
}
