package dev.resilience.internal.messaging;

import java.util.Set;
import java.util.concurrent.CancellationException;

/** A message, or a batch, that a consumer has received. Each broker's adapter implements it for {@link Delivery}. */
interface ReceivedMessage {
    /** The listener and where the message is from, for the log. It holds none of the message's content. */
    String describe();

    /** Whether the container is stopping, or the consumer has lost its channel. */
    boolean isConsumerStopping();

    /** Whether the message has waited as long as the broker allows, and must be returned to it. */
    boolean isOverdue();

    /** Whether the listener has acknowledged or rejected it, so that it cannot be delivered again. */
    boolean isSettled();

    /** Whether work on it may go on after the listener has returned. */
    boolean outlivesListener();

    /**
     * This consumer's deliveries whose {@code @Async void} listener has waited and still runs. The set is thread-safe.
     */
    Set<Delivery> waitingOnExecutor();

    /** Whether the container runs the listener in a transaction, which only a redelivery can restart. */
    boolean isTransacted();

    /** How long waits may last without a call of {@link #keepAlive}. */
    long keepAliveIntervalNanos();

    /** Called on the consumer's thread, with the time spent waiting since the last call. */
    void keepAlive(long waitedNanos, boolean canReturnToBroker);

    /**
     * The exception that ends a wait early. Guards treat it as a cancellation, so it is not counted and no fallback
     * hides it.
     */
    default CancellationException cancellation(String why) {
        return new WaitCancelledException(why);
    }

    /** Whether the error handler has requeued this message before, so that another failure would make a tight loop. */
    default boolean mayLoop() {
        return false;
    }

    /** What the container's error handler gets for a refusal for which the message could not wait. */
    Throwable forErrorHandler(Throwable error, boolean written, boolean waited);
}
