package dev.resilience.internal.messaging;

import dev.resilience.core.Reason;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** How long the calls of one {@link Delivery} have waited, and whether one waits now. It is thread-safe. */
final class DeliveryWaits {
    private static final Log LOG = LogFactory.getLog(Delivery.class);

    /** A shorter wait is normal under a rate limit, and is not logged. */
    private static final long LOG_AFTER_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** Asynchronous work that has not waited for this long was admitted, and the next message may start. */
    private static final long ADMITTED_AFTER_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Deliveries deliveries;
    private final ReceivedMessage message;
    private final Map<String, Long> nanosByGuard = new ConcurrentHashMap<>(0);

    // These are written under this object's monitor, and read without it.
    private volatile int waitingCalls;
    private volatile long lastWaitAt;
    private volatile long totalNanos;
    private volatile long nanosSinceKeepAlive;
    private volatile long nanosSinceStop;

    DeliveryWaits(Deliveries deliveries, ReceivedMessage message) {
        this.deliveries = deliveries;
        this.message = message;
    }

    synchronized void callBegan() {
        lastWaitAt = deliveries.now();
        waitingCalls++;
    }

    synchronized void callEnded() {
        waitingCalls--;
        notifyAll();
    }

    boolean isWaiting() {
        return waitingCalls > 0 && deliveries.now() - lastWaitAt < ADMITTED_AFTER_NANOS;
    }

    /** Blocks until a waiting call ends, but no longer than the given time. */
    synchronized void awaitCall(long nanos) throws InterruptedException {
        if (waitingCalls > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, nanos);
        }
    }

    /** Adds one step of a wait, with the refusal that caused it, if there was one. */
    void add(long nanos, @Nullable RefusedException refusal) {
        long total = addToTotals(nanos, message.isConsumerStopping());
        if (refusal != null) {
            nanosByGuard.merge(guardOf(refusal), nanos, Long::sum);
            if (total - nanos < LOG_AFTER_NANOS && total >= LOG_AFTER_NANOS) {
                LOG.info(message.describe() + " waits until it is admitted. " + refusal.getMessage());
            }
        }
    }

    private synchronized long addToTotals(long nanos, boolean consumerStopping) {
        lastWaitAt = deliveries.now();
        totalNanos += nanos;
        nanosSinceKeepAlive += nanos;
        if (consumerStopping) {
            nanosSinceStop += nanos;
        }
        return totalNanos;
    }

    boolean hasWaited() {
        return totalNanos > 0;
    }

    long nanosSinceKeepAlive() {
        return nanosSinceKeepAlive;
    }

    /** Returns the time waited since the last keep-alive, and resets it. */
    synchronized long takeNanosSinceKeepAlive() {
        long nanos = nanosSinceKeepAlive;
        nanosSinceKeepAlive = 0;
        return nanos;
    }

    /** The time waited since the consumer began to stop. */
    long nanosSinceStop() {
        return nanosSinceStop;
    }

    /**
     * Explains, for the log, that the guard will never admit the call, or that its wait would delay all other keys for
     * too long. Returns null if the call should wait.
     */
    @Nullable
    String reasonNotToWait(RefusedException refusal, Call call) {
        if (refusal.reason() == Reason.RATE_LIMITED && refusal.retryAfter().isEmpty()) {
            return "No wait can help, so raise that limit's burst or lower the cost";
        }
        Duration wholeWait =
                refusal.retryAfter().orElse(Duration.ZERO).plusNanos(nanosByGuard.getOrDefault(guardOf(refusal), 0L));
        return wholeWait.compareTo(deliveries.settings().maxKeyedWait()) > 0 && deliveries.isKeyed(refusal, call)
                ? "The wait for its key is longer than resilience.messaging.max-keyed-wait"
                : null;
    }

    /** The guard has admitted a call, which then succeeded. So its next wait, as in a batch, is for another key. */
    void reset(RefusedException refusal) {
        nanosByGuard.remove(guardOf(refusal));
    }

    private static String guardOf(RefusedException refusal) {
        return refusal.reason() + " " + refusal.guard();
    }
}
