package dev.resilience.internal.messaging;

import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Policy;
import java.util.Objects;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Runs a listener again, without a redelivery, when the cause of its failure was a guard and not the message: a
 * breaker's probe failed, a call could not keep waiting in place, or a refusal came from a thread outside the
 * delivery's context.
 */
final class ListenerSupervision extends WaitingSupervision {
    private static final Log LOG = LogFactory.getLog(Delivery.class);

    /** Whether this supervises the future or {@code Mono} that a listener returns, and not the container's call. */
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
        if (delivery.isReturningToBroker()) {
            delivery.returnToBroker(call, "its wait was ended"); // The listener may have caught the first cancellation.
            return finish();
        }
        Throwable error = call.error();
        RefusedException refusal = Causes.find(error, RefusedException.class);
        boolean repeatable = delivery.isRepeatable() && call.outcome() != Outcome.FATAL;
        if (error != null && refusal != null) {
            String reasonNotToWait = delivery.waits().reasonNotToWait(refusal, call);
            if (repeatable && reasonNotToWait == null) {
                return pause(MAX_PAUSE_NANOS, refusal, this::runAgain);
            }
            ReceivedMessage message = delivery.message();
            String why = Objects.requireNonNullElse(
                    reasonNotToWait, "It was refused where it could not wait, after it had written or acknowledged");
            LOG.warn(message.describe() + " goes to the container's error handler. " + refusal.getMessage() + ". " + why
                    + ".");
            call.end(
                    message.forErrorHandler(
                            error, delivery.hasWritten(), delivery.waits().hasWaited()),
                    Outcome.REFUSED);
            return repeatable && message.mayLoop() ? pause(MAX_PAUSE_NANOS, null, this::finish) : finish();
        }
        if (repeatable && delivery.isRestarting()) {
            return pause(MAX_PAUSE_NANOS, null, this::runAgain);
        }
        return repeatable && error != null && delivery.hasFailedProbe() ? pause(0, null, this::runAgain) : finish();
    }

    @Override
    protected boolean endIfWaitedTooLong(long waitedNanos) {
        return false;
    }

    @Override
    protected Decision runAgain() {
        if (delivery.message().isTransacted()) {
            delivery.returnToBroker(call, "a guard delayed it, and it needs a new transaction");
            return finish();
        }
        delivery.restarted();
        return super.runAgain();
    }

    @Override
    protected Decision endWaitEarly() {
        return finish();
    }

    private Decision finish() {
        delivery.listenerEnded(asynchronous);
        return end();
    }
}
