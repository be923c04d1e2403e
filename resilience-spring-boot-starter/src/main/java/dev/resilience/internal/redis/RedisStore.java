package dev.resilience.internal.redis;

import dev.resilience.changes.ChangeStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Keeps the changes in one Redis key. Every instance polls its digest, so there is no message to miss. */
final class RedisStore implements ChangeStore, AutoCloseable {
    private static final LuaScript CHANGES = LuaScript.named("changes");
    private static final long POLL_MILLIS = 250;

    /** How long a write may take to reach Redis. It is much shorter than the timeout for its reply. */
    private static final long WRITE_MILLIS = 1000;

    /** Covers the rounding of both clocks to milliseconds. */
    private static final long ROUNDING_MILLIS = 5;

    private final RedisSession session;
    private final String key;
    private final ScheduledExecutorService poller =
            Executors.newSingleThreadScheduledExecutor(task -> RedisSession.daemon("resilience-redis-changes", task));

    /** The digest of what was last read, or null after a write or a failure. */
    private volatile @Nullable Object digest;

    private volatile long clockOffset;

    RedisStore(RedisSession session) {
        this.session = session;
        key = session.key("changes");
    }

    @Override
    public String scope() {
        return "Changes reach all instances within a second, and are kept in Redis.";
    }

    @Override
    public String read() {
        List<Object> reply = run("document");
        digest = reply.get(0);
        clockOffset = (Long) reply.get(1) - millis();
        return (String) reply.get(2);
    }

    @Override
    public boolean replace(String expected, String next) {
        digest = null;
        if (!session.isConnected()) {
            throw new IllegalStateException("Redis cannot be used (the connection was lost)");
        }
        long deadline = millis() + WRITE_MILLIS;
        Object outcome;
        try {
            outcome = run(expected, next, Long.toString(deadline + clockOffset)).get(0);
        } catch (Unavailable e) {
            throw RedisConnector.isRefusal(e)
                    ? new IllegalStateException(e.getMessage(), e)
                    : waitForDeadline(deadline, e);
        }
        return switch (String.valueOf(outcome)) {
            case "written" -> true;
            case "outdated" -> false;
            case "late" ->
                throw new IllegalStateException("the write took over " + WRITE_MILLIS + " ms to reach Redis");
            // Replies are matched to commands by their order, so a proxy that loses one shifts all later ones.
            default ->
                throw waitForDeadline(deadline, new Unavailable("Redis sent the reply to another command", null));
        };
    }

    /**
     * The write may still be on its way. The script rejects it after its deadline, so the next read after that shows
     * its outcome.
     */
    private static Unavailable waitForDeadline(long deadline, Unavailable failure) {
        return new CompletableFuture<Unavailable>()
                .completeOnTimeout(failure, deadline + ROUNDING_MILLIS - millis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private static long millis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The task throws nothing, and ends with the poller.
    public void watch(Runnable changed) {
        poller.scheduleWithFixedDelay(
                () -> {
                    try {
                        if (needsReading()) {
                            changed.run();
                        }
                    } catch (RuntimeException e) {
                        LogFactory.getLog(RedisStore.class).debug("Could not look for changes", e);
                    }
                },
                0,
                POLL_MILLIS,
                TimeUnit.MILLISECONDS);
    }

    /**
     * After an error reply the document is read too, so that the reader reports the error. The session reports a
     * missing reply.
     */
    private boolean needsReading() {
        try {
            return !run().get(0).equals(digest);
        } catch (Unavailable e) {
            return RedisConnector.isErrorReply(e);
        }
    }

    /** An operator can wait longer than a call, so changes still get through a Redis that is too slow for limits. */
    private List<Object> run(String... arguments) {
        try {
            return session.runBlocking(CHANGES, key, arguments);
        } catch (IllegalStateException e) {
            digest = null;
            throw new Unavailable(String.valueOf(e.getMessage()), e);
        }
    }

    @Override
    public void close() {
        poller.shutdownNow();
    }

    @Override
    public String toString() {
        return "the Redis key " + key;
    }
}
