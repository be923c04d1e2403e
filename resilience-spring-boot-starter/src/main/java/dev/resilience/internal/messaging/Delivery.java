package dev.resilience.internal.messaging;

import dev.resilience.core.Reason;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Supervisor;
import dev.resilience.core.spi.Work;
import dev.resilience.core.spi.WriteLog;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * One delivery of a message to a listener. Every guarded call that the listener makes, on any thread, finds it in its
 * context. There are three ways to handle a refusal, from cheapest to most expensive:
 *
 * <ol>
 *   <li>The refused call waits in place and asks again: {@link GuardedCallSupervision}.
 *   <li>The listener runs again from its start, if it has written nothing: {@link ListenerSupervision}.
 *   <li>The message goes back to the broker, past the container's error handler: the broker's adapter.
 * </ol>
 */
final class Delivery implements Supervisor {
    private static final Log LOG = LogFactory.getLog(Delivery.class);

    /** A wait keeps locks no longer than this. It is half of Kafka's default timeout for a transaction. */
    static final long MAX_WAIT_IN_TRANSACTION_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** How long a message that has written may still wait at shutdown. Spring AMQP gives a consumer 5 s to stop. */
    private static final long SHUTDOWN_GRACE_NANOS = TimeUnit.SECONDS.toNanos(3);

    /** A shorter wait is ordinary pacing, and is not logged. */
    private static final long LOG_AFTER_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** Asynchronous work that has not waited for this long was admitted, and the next message may start. */
    private static final long ADMITTED_AFTER_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Short against the time that an executor takes to finish its queued tasks. */
    private static final long EARLIER_MESSAGES_STEP_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private final Deliveries deliveries;
    private final ReceivedMessage message;
    private final Thread consumerThread = Thread.currentThread();
    private final Call scope;
    private final WriteLog writes;
    private final AtomicLong waited = new AtomicLong();
    private final AtomicLong waitedSinceKeepAlive = new AtomicLong();
    private final AtomicLong waitedSinceStop = new AtomicLong();
    private final AtomicInteger waitingCalls = new AtomicInteger();
    private final Map<String, Long> waitedByKeyedGuard = new ConcurrentHashMap<>(0);
    private volatile long lastWaitAt;
    private volatile @Nullable ListenerSupervision listener;
    private volatile boolean detached;
    private volatile boolean runsDetached;
    private volatile boolean listenerReturned;
    private volatile boolean ended;
    private volatile boolean probeFailed;
    private volatile boolean restarting;
    private volatile boolean goingBack;

    Delivery(Deliveries deliveries, ReceivedMessage message) {
        this.deliveries = deliveries;
        this.message = message;
        scope = deliveries.listenerCall();
        scope.nestIn(CurrentCall.get());
        scope.attach(this);
        writes = scope.recordWrites();
    }

    /** Runs the listener and returns what it threw, if anything. {@link #isGoingBack} overrides either. */
    @Nullable
    Throwable run(Work work) {
        if (!awaitEarlierMessages()) {
            goingBack = true;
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
        closeIfOver();
        return call.error();
    }

    /**
     * While earlier messages wait in an executor, this one stays with its consumer. Otherwise all of the broker's
     * backlog would move to that executor's queue. Returns false if the message must go back to the broker.
     */
    private boolean awaitEarlierMessages() {
        Set<Delivery> earlier = message.detachedWaiters();
        try {
            while (!earlier.isEmpty() && earlier.stream().anyMatch(Delivery::isWaiting)) {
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
     * Runs an {@code @Async void} listener on its executor's thread. Its container acknowledges the message without
     * waiting for that, so the listener cannot start again, and its refused calls can only wait in place.
     */
    @Nullable
    Object runDetached(MethodInvocation listenerMethod) throws Throwable {
        detached = true;
        runsDetached = true;
        try {
            return listenerMethod.proceed();
        } finally {
            runsDetached = false;
            message.detachedWaiters().remove(this);
        }
    }

    private boolean isWaiting() {
        return waitingCalls.get() > 0 && now() - lastWaitAt < ADMITTED_AFTER_NANOS;
    }

    /** Called when the listener has returned, and when its message is acknowledged, which may be later. */
    void closeIfOver() {
        if (!isOpen()) {
            writes.close();
        }
    }

    /**
     * While asynchronous work waits, its consumer takes no more messages. This keeps their order, and only one waits at
     * a time.
     */
    private void holdConsumer() {
        try {
            while (isOpen() && isWaiting()) {
                synchronized (waitingCalls) {
                    if (waitingCalls.get() > 0) {
                        TimeUnit.NANOSECONDS.timedWait(waitingCalls, WaitingSupervision.STEP_NANOS);
                    }
                }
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

    long now() {
        return deliveries.engine().time().nanos();
    }

    boolean inTransaction() {
        return message.isTransacted() || deliveries.engine().host().inTransaction();
    }

    /** Whether the message still depends on its work. What a listener leaves running afterwards is ordinary work. */
    boolean isOpen() {
        return runsDetached || (!ended && (!listenerReturned || message.outlivesListener()));
    }

    boolean hasWritten() {
        return writes.mayHaveWritten();
    }

    boolean hasWaited() {
        return waited.get() > 0;
    }

    /** Whether the listener could start again and repeat no lasting side effect. */
    boolean isRepeatable() {
        return !detached && !hasWritten() && !message.isSettled();
    }

    /** Whether the message must go back to the broker, whatever the listener has returned or thrown. */
    boolean isGoingBack() {
        return goingBack;
    }

    /** Whether the listener's acknowledgement must be ignored, because it only follows from a cancelled wait. */
    boolean ignoresAcknowledgement() {
        return goingBack || (restarting && !hasWritten());
    }

    /** Whether the guard will never admit the call, or would hold up all other keys for too long. */
    boolean isWaitPointless(RefusedException refusal, Call call) {
        if (refusal.reason() == Reason.RATE_LIMITED && refusal.retryAfter().isEmpty()) {
            return true;
        }
        Duration wholeWait =
                refusal.retryAfter().orElse(Duration.ZERO).plusNanos(waitedByKeyedGuard.getOrDefault(id(refusal), 0L));
        return wholeWait.compareTo(deliveries.settings().maxKeyedWait()) > 0 && deliveries.isKeyed(refusal, call);
    }

    /** The guard has admitted a call that then succeeded, so its next wait, as in a batch, is for another key. */
    void forgetWait(RefusedException refusal) {
        waitedByKeyedGuard.remove(id(refusal));
    }

    private static String id(RefusedException refusal) {
        return refusal.reason() + " " + refusal.guard();
    }

    void callBeganWaiting() {
        lastWaitAt = now();
        waitingCalls.incrementAndGet();
        if (runsDetached) {
            message.detachedWaiters().add(this);
            if (!runsDetached) { // The call is on another thread than the listener, which has ended meanwhile.
                message.detachedWaiters().remove(this);
            }
        }
    }

    void waitingCallEnded() {
        synchronized (waitingCalls) {
            waitingCalls.decrementAndGet();
            waitingCalls.notifyAll();
        }
    }

    /** Accounts for one step of a wait, and tells the broker that its consumer is alive. */
    void waited(long nanos, @Nullable RefusedException refusal) {
        lastWaitAt = now();
        long before = waited.getAndAdd(nanos);
        waitedSinceKeepAlive.addAndGet(nanos);
        if (message.isConsumerStopping()) {
            waitedSinceStop.addAndGet(nanos);
        }
        if (refusal != null) {
            waitedByKeyedGuard.merge(id(refusal), nanos, Long::sum);
            if (before < LOG_AFTER_NANOS && before + nanos >= LOG_AFTER_NANOS) {
                LOG.info(message.describe() + " waits until it is admitted. " + refusal.getMessage());
            }
        }
        if (isOnConsumerThread()) {
            keepAlive();
        }
    }

    private void keepAlive() {
        message.keepAlive(waitedSinceKeepAlive.getAndSet(0), isRepeatable());
    }

    boolean isOnConsumerThread() {
        return Thread.currentThread().equals(consumerThread);
    }

    /** Ends the call if the message must go back to the broker. */
    boolean endIfMustGoBack(Call call) {
        if (mustStop()) {
            sendBack(call, "its consumer is stopping");
        } else if (message.isOverdue() && isRepeatable()) {
            sendBack(call, "the broker cannot wait for it any longer");
        } else {
            return false;
        }
        return true;
    }

    /** Whether every wait must end now. */
    boolean mustStop() {
        return goingBack || (message.isConsumerStopping() && !isInShutdownGrace());
    }

    private boolean isInShutdownGrace() {
        return !isRepeatable() && waitedSinceStop.get() < SHUTDOWN_GRACE_NANOS;
    }

    void sendBack(Call call, String why) {
        if (!goingBack && detached) {
            LOG.warn(
                    message.describe() + " was stopped in its @Async listener, because " + why
                            + ". If its container has acknowledged it, it is lost. Return a CompletableFuture to prevent that.");
        } else if (!goingBack && !isRepeatable()) {
            LOG.warn(message.describe() + " was stopped after it had written or acknowledged, because " + why
                    + ". What it has not acknowledged will be delivered again.");
        }
        goingBack = true;
        call.end(message.cancellation(why), Outcome.CANCELLED);
    }

    /**
     * Ends a call whose wait holds a transaction or the consumer's thread for too long, so that the listener starts
     * again.
     */
    boolean endIfBlockingTooLong(Call call, long waitedNanos) {
        boolean holdsLocks = waitedNanos > MAX_WAIT_IN_TRANSACTION_NANOS && writes.usedOpenTransaction();
        boolean blocksConsumer = !listenerReturned && waitedSinceKeepAlive.get() > message.keepAliveIntervalNanos();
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

    /** Whether the supervision is the one nearest to the listener's code, which alone may run that again. */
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

    void logRefusal(RefusedException refusal, boolean waitPointless) {
        String why = !waitPointless
                ? "It was refused where it could not wait, after it had written or acknowledged"
                : refusal.reason() == Reason.RATE_LIMITED
                                && refusal.retryAfter().isEmpty()
                        ? "No wait can help, so raise that limit's burst or lower the cost"
                        : "The wait for its key is longer than resilience.messaging.max-keyed-wait";
        LOG.warn(message.describe() + " goes to the container's error handler. " + refusal.getMessage() + ". " + why
                + ".");
    }
}
