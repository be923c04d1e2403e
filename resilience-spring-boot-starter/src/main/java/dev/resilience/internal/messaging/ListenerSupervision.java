package dev.resilience.internal.messaging;

import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Policy;

/**
 * Runs a listener again, without a redelivery, when the cause of its failure was a guard and not the message: a
 * breaker's probe failed, a call could not keep waiting in place, or a refusal came from a thread outside the
 * delivery's context.
 */
final class ListenerSupervision extends WaitingSupervision {
    private final boolean asynchronous;

    ListenerSupervision(Delivery delivery, Call call, boolean asynchronous) {
        super(delivery, call);
        this.asynchronous = asynchronous;
    }

    @Override
    public void onProbe() {}

    @Override
    public Decision onRefusal(Policy policy) {
        return DONE;
    }

    @Override
    public Decision release(Call ended) {
        if (!delivery.isInnermost(this)) {
            return end();
        }
        if (delivery.isGoingBack()) {
            delivery.sendBack(call, "its wait was ended"); // The listener may have caught the first cancellation.
            return finish();
        }
        Throwable error = call.error();
        RefusedException refusal = Causes.find(error, RefusedException.class);
        boolean repeatable = delivery.isRepeatable() && call.outcome() != Outcome.FATAL;
        if (error != null && refusal != null) {
            boolean waitPointless = delivery.isWaitPointless(refusal, call);
            if (repeatable && !waitPointless) {
                return pause(MAX_PAUSE_NANOS, refusal, this::again);
            }
            delivery.logRefusal(refusal, waitPointless);
            ReceivedMessage message = delivery.message();
            call.end(message.forErrorHandler(error, delivery.hasWritten(), delivery.hasWaited()), Outcome.REFUSED);
            return repeatable && message.wouldSpin() ? pause(MAX_PAUSE_NANOS, null, this::finish) : finish();
        }
        if (repeatable && delivery.isRestarting()) {
            return pause(MAX_PAUSE_NANOS, null, this::again);
        }
        return repeatable && error != null && delivery.hasFailedProbe() ? pause(0, null, this::again) : finish();
    }

    @Override
    protected boolean endsWait(long waitedNanos) {
        return false;
    }

    @Override
    protected Decision again() {
        if (delivery.message().isTransacted()) {
            delivery.sendBack(call, "a guard delayed it, and it needs a new transaction");
            return finish();
        }
        delivery.restarted();
        return super.again();
    }

    @Override
    protected Decision cutShort() {
        return finish();
    }

    private Decision finish() {
        delivery.listenerEnded(asynchronous);
        return end();
    }
}
