package dev.resilience.internal.redis;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Whether some decisions keep failing on a Redis that passes every probe. It logs the start and the end. */
final class PartialOutage {
    private static final Log LOG = LogFactory.getLog(RedisSession.class);

    /** A partial outage ends when no decision has failed for this long. That also bounds its log lines. */
    private static final long RECENT_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** One or two short interruptions are usual for a JVM. This many in quick succession are a partial outage. */
    private static final int REPEATED_INTERRUPTIONS = 3;

    private final AtomicLong errors = new AtomicLong();
    private volatile @Nullable CommandFailure failedDecision;

    // Only the session's monitor thread uses these.
    private long resumedAt;
    private int interruptionsInARow;
    private boolean logged;

    long errors() {
        return errors.get();
    }

    /** The decision that failed last, or null if none has failed lately. */
    @Nullable
    CommandFailure recent() {
        CommandFailure last = failedDecision;
        return last != null && System.nanoTime() - last.at() < RECENT_NANOS ? last : null;
    }

    /** Returns whether it is the first recent failure. Any thread may call this. */
    boolean noteErrorReply(CommandFailure reply, int calls) {
        boolean first = recent() == null;
        failedDecision = reply;
        errors.addAndGet(calls);
        return first;
    }

    /** Notes an interruption that ended before it was logged. */
    void noteInterruption(CommandFailure known, long now) {
        interruptionsInARow = now - resumedAt < RECENT_NANOS ? interruptionsInARow + 1 : 1;
        resumedAt = now;
        if (interruptionsInARow >= REPEATED_INTERRUPTIONS) {
            failedDecision = new CommandFailure(known.key(), known.cause());
            report(failedDecision);
        }
    }

    void report(@Nullable CommandFailure recent) {
        if (recent != null && !logged) {
            LOG.warn("Redis fails for some calls, which follow on-outage. The latest had the key " + recent.key() + ": "
                    + recent.cause());
        } else if (recent == null && logged) {
            LOG.info("No call to Redis has failed for " + TimeUnit.NANOSECONDS.toSeconds(RECENT_NANOS) + " s.");
        }
        logged = recent != null;
    }

    /** A full outage has ended, and accounts for all earlier failures. */
    void reset() {
        failedDecision = null;
        logged = false;
        interruptionsInARow = 0;
    }
}
