package dev.resilience.internal.messaging;

import java.util.Set;
import java.util.concurrent.CancellationException;

/** A message, or a batch, that a consumer has received: what a {@link Delivery} needs of a broker's adapter. */
interface ReceivedMessage {
    /** The listener and where the message is from, for the log. It holds none of the message's content. */
    String describe();

    /** Whether the container is stopping, or the consumer has lost its channel. */
    boolean isConsumerStopping();

    /** Whether the broker must get the message back before it has waited any longer. */
    boolean isOverdue();

    /** Whether the listener has acknowledged or rejected it, so that it cannot be delivered again. */
    boolean isSettled();

    /** Whether work on it may go on after the listener has returned. */
    boolean outlivesListener();

    /** This consumer's deliveries whose {@code @Async void} listener still runs and has waited. Any thread uses it. */
    Set<Delivery> detachedWaiters();

    /** Whether the container runs the listener in a transaction, which only a redelivery can restart. */
    boolean isTransacted();

    /** How long waits may last without a call of {@link #keepAlive}. */
    long keepAliveIntervalNanos();

    /** Called on the consumer's thread, with the time spent waiting since the last call. */
    void keepAlive(long waitedNanos, boolean canGoBack);

    /**
     * The exception that ends a wait early. Guards treat it as a cancellation, so it is not counted and no fallback
     * hides it.
     */
    default CancellationException cancellation(String why) {
        return new WaitCancelledException(why);
    }

    /** Whether the error handler has sent this message straight back before, and will again. */
    default boolean wouldSpin() {
        return false;
    }

    /** What the container's error handler gets for a refusal that waiting did not overcome. */
    Throwable forErrorHandler(Throwable error, boolean written, boolean waited);
}
