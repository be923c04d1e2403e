package dev.resilience.internal.messaging;

import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Supervisor;
import dev.resilience.core.spi.Work;
import dev.resilience.core.spi.WriteLog;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * One delivery of a message to a listener. Every guarded call that the listener makes, on any thread, finds it in its
 * context. There are three ways to handle a refusal, from cheapest to most expensive:
 *
 * <ol>
 *   <li>The refused call waits and asks its guards again: see {@link GuardedCallSupervision}.
 *   <li>The listener runs again from its start, if it has written nothing: see {@link ListenerSupervision}.
 *   <li>The message is returned to the broker, and bypasses the container's error handler: see {@link KafkaMessage} and
 *       {@link RabbitMessage}.
 * </ol>
 */
final class Delivery implements Supervisor {
    private static final Log LOG = LogFactory.getLog(Delivery.class);

    /** How long a wait may hold a transaction's locks. It is half of Kafka's default transaction timeout. */
    static final long MAX_WAIT_IN_TRANSACTION_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** How long a message that has written may still wait at shutdown. Spring AMQP gives a consumer 5 s to stop. */
    private static final long SHUTDOWN_GRACE_NANOS = TimeUnit.SECONDS.toNanos(3);

    /** How often a consumer checks its earlier messages. An executor takes much longer to finish its queued tasks. */
    private static final long EARLIER_MESSAGES_STEP_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final Deliveries deliveries;
    private final ReceivedMessage message;
    private final Thread consumerThread = Thread.currentThread();
    private final Call scope;
    private final WriteLog writes;
    private final DeliveryWaits waits;
    private volatile @Nullable ListenerSupervision listener;

    /** Whether the listener is an {@code @Async void} method, and whether it is running on its executor now. */
    private volatile boolean asyncVoid;

    private volatile boolean runsOnExecutor;
    private volatile boolean listenerReturned;
    private volatile boolean ended;
    private volatile boolean probeFailed;
    private volatile boolean restarting;
    private volatile boolean returningToBroker;

    Delivery(Deliveries deliveries, ReceivedMessage message) {
        this.deliveries = deliveries;
        this.message = message;
        waits = new DeliveryWaits(deliveries, message);
        scope = deliveries.listenerCall();
        scope.nestIn(CurrentCall.get());
        scope.attach(this);
        writes = scope.recordWrites();
    }

    /**
     * Runs the listener, and returns what it threw, if anything. Ignore the result if {@link #isReturningToBroker} is
     * true.
     */
    @Nullable
    Throwable run(Work work) {
        if (!awaitEarlierMessages()) {
            returningToBroker = true;
            writes.close();
            return null;
        }
        Call outer = CurrentCall.get();
        Call call = deliveries.listenerCall();
        CurrentCall.set(scope);
        try {
            call.run(work);
        } finally {
            CurrentCall.set(outer);
        }
        listenerReturned = true;
        holdConsumer();
        closeIfDone();
        return call.error();
    }

    /**
     * While earlier messages wait in an executor, this one stays with its consumer. Otherwise the broker's whole
     * backlog would move to that executor's queue. Returns false if the message must be returned to the broker.
     */
    private boolean awaitEarlierMessages() {
        Set<Delivery> earlier = message.waitingOnExecutor();
        try {
            while (!earlier.isEmpty() && earlier.stream().anyMatch(delivery -> delivery.waits.isWaiting())) {
                if (message.isConsumerStopping() || (message.isOverdue() && isRepeatable())) {
                    return false;
                }
                long start = now();
                TimeUnit.NANOSECONDS.sleep(EARLIER_MESSAGES_STEP_NANOS);
                message.keepAlive(now() - start, isRepeatable());
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    /**
     * Runs an {@code @Async void} listener on its executor's thread. The container acknowledges the message without
     * waiting for the listener. So the listener cannot run again, and its refused calls can only wait.
     */
    @Nullable
    Object runOnExecutor(MethodInvocation listenerMethod) throws Throwable {
        asyncVoid = true;
        runsOnExecutor = true;
        try {
            return listenerMethod.proceed();
        } finally {
            runsOnExecutor = false;
            message.waitingOnExecutor().remove(this);
        }
    }

    /** Called when the listener has returned, and when its message is acknowledged, which may be later. */
    void closeIfDone() {
        if (!isOpen()) {
            writes.close();
        }
    }

    /**
     * Blocks the consumer while the listener's asynchronous work waits. This keeps the messages in order, and only one
     * waits at a time.
     */
    private void holdConsumer() {
        try {
            while (isOpen() && waits.isWaiting()) {
                waits.awaitCall(WaitingSupervision.STEP_NANOS);
                keepAlive();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public Supervision supervise(Call call) {
        if (!Deliveries.isListenerCall(call)) {
            return new GuardedCallSupervision(this, call);
        }
        ListenerSupervision innermost = new ListenerSupervision(this, call, listener != null);
        listener = innermost;
        return innermost;
    }

    ReceivedMessage message() {
        return message;
    }

    DeliveryWaits waits() {
        return waits;
    }

    long now() {
        return deliveries.now();
    }

    boolean inTransaction() {
        return message.isTransacted() || deliveries.engine().host().inTransaction();
    }

    /**
     * Whether the message is still being processed. Work that a listener leaves running after that is not supervised.
     */
    boolean isOpen() {
        return runsOnExecutor || (!ended && (!listenerReturned || message.outlivesListener()));
    }

    boolean hasWritten() {
        return writes.mayHaveWritten();
    }

    /** Whether the listener could run again without repeating a lasting side effect. */
    boolean isRepeatable() {
        return !asyncVoid && !hasWritten() && !message.isSettled();
    }

    /** Whether the message must be returned to the broker, whatever the listener has returned or thrown. */
    boolean isReturningToBroker() {
        return returningToBroker;
    }

    /** Whether the listener's acknowledgement must be ignored, because it is only a reaction to a cancelled wait. */
    boolean ignoresAcknowledgement() {
        return returningToBroker || (restarting && !hasWritten());
    }

    void callBeganWaiting() {
        waits.callBegan();
        if (runsOnExecutor) {
            message.waitingOnExecutor().add(this);
            if (!runsOnExecutor) { // The listener has ended on its own thread meanwhile.
                message.waitingOnExecutor().remove(this);
            }
        }
    }

    /** Records one step of a wait, and tells the broker that its consumer is alive. */
    void waited(long nanos, @Nullable RefusedException refusal) {
        waits.add(nanos, refusal);
        if (isOnConsumerThread()) {
            keepAlive();
        }
    }

    private void keepAlive() {
        message.keepAlive(waits.takeNanosSinceKeepAlive(), isRepeatable());
    }

    boolean isOnConsumerThread() {
        return Thread.currentThread().equals(consumerThread);
    }

    /** Ends the call if the message must be returned to the broker, and returns whether it did. */
    boolean endIfMustReturnToBroker(Call call) {
        if (mustStop()) {
            returnToBroker(call, "its consumer is stopping");
        } else if (message.isOverdue() && isRepeatable()) {
            returnToBroker(call, "the broker cannot wait for it any longer");
        } else {
            return false;
        }
        return true;
    }

    /** Whether every wait must end now. */
    boolean mustStop() {
        return returningToBroker || (message.isConsumerStopping() && !isInShutdownGrace());
    }

    private boolean isInShutdownGrace() {
        return !isRepeatable() && waits.nanosSinceStop() < SHUTDOWN_GRACE_NANOS;
    }

    void returnToBroker(Call call, String why) {
        if (!returningToBroker && asyncVoid) {
            LOG.warn(
                    message.describe() + " was stopped in its @Async listener, because " + why
                            + ". If its container has acknowledged it, it is lost. Return a CompletableFuture to prevent that.");
        } else if (!returningToBroker && !isRepeatable()) {
            LOG.warn(message.describe() + " was stopped after it had written or acknowledged, because " + why
                    + ". What it has not acknowledged will be delivered again.");
        }
        returningToBroker = true;
        call.end(message.cancellation(why), Outcome.CANCELLED);
    }

    /**
     * Ends a call whose wait holds a transaction or the consumer's thread for too long, so that the listener starts
     * again.
     */
    boolean endIfBlockingTooLong(Call call, long waitedNanos) {
        boolean holdsLocks = waitedNanos > MAX_WAIT_IN_TRANSACTION_NANOS && writes.usedOpenTransaction();
        boolean blocksConsumer = !listenerReturned && waits.nanosSinceKeepAlive() > message.keepAliveIntervalNanos();
        if (listener == null || !(restarting || holdsLocks || blocksConsumer) || !isRepeatable()) {
            return false;
        }
        restarting = true;
        call.end(message.cancellation("its wait holds a transaction or the consumer's thread"), Outcome.CANCELLED);
        return true;
    }

    void noteFailedProbe() {
        probeFailed = true;
    }

    boolean hasFailedProbe() {
        return probeFailed;
    }

    boolean isRestarting() {
        return restarting;
    }

    void restarted() {
        restarting = false;
        probeFailed = false;
    }

    /** Whether the supervision is the one nearest to the listener's code. Only that one may run the listener again. */
    boolean isInnermost(ListenerSupervision supervision) {
        return supervision.equals(listener);
    }

    void listenerEnded(boolean asynchronous) {
        listener = null;
        if (asynchronous) {
            ended = true;
            writes.close();
        }
    }
}
