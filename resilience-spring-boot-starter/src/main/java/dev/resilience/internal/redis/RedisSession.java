package dev.resilience.internal.redis;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/**
 * The connection to Redis, and whether it can be used.
 *
 * <p>The first command that gets no answer, or a late one, marks the session as down, and from then on calls send
 * nothing. A background thread marks it as up again when a probe passes within the budget on the failed key's node. The
 * thread tries at once, so a pause of this process causes only a short interruption and no log line. The same thread
 * counts the instances.
 *
 * <p>An error reply may be about one key, as WRONGTYPE is, or about all, as OOM is. The probe tells which: if it fails
 * too, the session is down. If it passes, calls go on, and it is a {@link PartialOutage}.
 */
final class RedisSession {
    private static final Log LOG = LogFactory.getLog(RedisSession.class);
    private static final LuaScript INSTANCES = LuaScript.named("instances");
    private static final LuaScript PROBE = LuaScript.named("probe");
    private static final long HEARTBEAT_MILLIS = 500;
    private static final Duration INSTANCE_TTL = Duration.ofSeconds(5);

    /** A server that answers with errors may no longer be the master, so a connection of this age is replaced. */
    private static final long RECONNECT_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** One slow probe may be due to a pause of this process, so it is repeated before an outage is logged. */
    private static final int PROBE_ATTEMPTS = 3;

    private final Supplier<RedisConnector> connector;
    private final String prefix;
    private final Duration budget;
    private final String id = UUID.randomUUID().toString();
    private final AtomicReference<@Nullable CommandFailure> failure = new AtomicReference<>();
    private final AtomicLong interruptions = new AtomicLong();
    private final PartialOutage partial = new PartialOutage();
    private final Semaphore wake = new Semaphore(0);
    private volatile @Nullable RedisConnector connection;
    private volatile @Nullable Thread monitor;
    private volatile int instances = 1;

    // Only the monitor thread uses these, and start() before that thread exists.
    private long connectedAt;
    private long upSince;
    private boolean logged;

    RedisSession(Supplier<RedisConnector> connector, String application, Duration budget) {
        this.connector = connector;
        this.budget = budget;
        prefix = escape(application) + ":resilience:v1:";
        failure.set(new CommandFailure(key("instances"), "not connected"));
    }

    /** The timeout for work that no call is waiting for, such as a new connection. */
    static Duration backgroundTimeout(Duration budget) {
        return budget.plusSeconds(2);
    }

    /** Escapes text so that it cannot be read as a separator, or choose a cluster slot with braces. */
    static String escape(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8);
    }

    String key(String name) {
        return prefix + name;
    }

    Duration budget() {
        return budget;
    }

    int instances() {
        return instances;
    }

    long interruptions() {
        return interruptions.get();
    }

    /** How many decisions and refunds were answered with an error. */
    long errors() {
        return partial.errors();
    }

    boolean isConnected() {
        return connection != null;
    }

    /** Why some decisions have failed lately, or null if none has. */
    @Nullable
    String partialOutage() {
        CommandFailure recent = partial.recent();
        return recent == null ? null : recent.cause();
    }

    /** Why Redis cannot be used, or null if it can. */
    @Nullable
    String outage() {
        CommandFailure known = failure.get();
        return known == null ? null : known.cause();
    }

    /**
     * Runs a script on behalf of that many calls, and never blocks. The reply is null if Redis gave none, and comes at
     * once in an outage.
     */
    CompletableFuture<@Nullable List<Object>> run(LuaScript script, int calls, String key, String... arguments) {
        RedisConnector current = connection;
        if (current == null || failure.get() != null) {
            return CompletableFuture.completedFuture(null);
        }
        return current.run(script, key, arguments).handle((reply, error) -> {
            if (error != null && current == connection) {
                if (!RedisConnector.isErrorReply(error)) {
                    fail(key, describe(error));
                } else if (partial.noteErrorReply(new CommandFailure(key, describe(error)), calls)) {
                    wake.release();
                }
            }
            return reply;
        });
    }

    void overdue(String key) {
        fail(key, timeoutMessage());
    }

    private String timeoutMessage() {
        return "no answer within " + budget.toMillis() + " ms";
    }

    private void fail(String key, String cause) {
        if (failure.compareAndSet(null, new CommandFailure(key, cause))) {
            interruptions.incrementAndGet();
            wake.release();
        }
    }

    private String describe(Throwable error) {
        Throwable cause = NestedExceptionUtils.getMostSpecificCause(error);
        return cause instanceof TimeoutException
                ? timeoutMessage()
                : Objects.requireNonNullElse(
                        cause.getMessage(), cause.getClass().getSimpleName());
    }

    /** Makes one attempt before it returns, so that the first call is already shared. */
    void start() {
        if (monitor == null) {
            check(false);
            Thread thread = daemon("resilience-redis", this::monitor);
            monitor = thread;
            thread.start();
        }
    }

    static Thread daemon(String name, Runnable task) {
        Thread thread = new Thread(null, task, name, 0, false);
        thread.setDaemon(true);
        return thread;
    }

    private void monitor() {
        try {
            while (true) {
                boolean unused = wake.tryAcquire(HEARTBEAT_MILLIS, TimeUnit.MILLISECONDS);
                wake.drainPermits();
                if (monitor != Thread.currentThread()) {
                    break;
                }
                check(false);
            }
            if (failure.getAndSet(new CommandFailure(key("instances"), "stopped")) == null) {
                await(INSTANCES, key("instances"), id, "0");
            }
        } catch (InterruptedException | ExecutionException | TimeoutException e) {
            LOG.debug("Could not deregister this instance. The entry expires by itself.", e);
        } finally {
            disconnect();
        }
    }

    private void check(boolean reconnect) {
        boolean fresh = reconnect || connection == null;
        String key = key("instances");
        try {
            if (fresh) {
                connect();
            }
            countInstances();
            CommandFailure known = failure.get();
            CommandFailure recent = partial.recent();
            if (known != null) {
                resume(known);
                return;
            }
            if (recent != null) {
                key = recent.key();
                probe(key);
            }
            partial.report(recent);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException | RuntimeException e) {
            fail(key, describe(e));
            // A server that refuses writes still answers reads, so the stored changes can be loaded.
            boolean answers = RedisConnector.isErrorReply(e);
            if (!answers) {
                disconnect();
            }
            if (fresh
                    || e instanceof TimeoutException
                    || (answers && System.nanoTime() - connectedAt < RECONNECT_NANOS)) {
                report(describe(e));
            } else {
                check(true); // Perhaps only the connection was lost, or another server has taken over.
            }
        }
    }

    private void connect() {
        connectedAt = System.nanoTime();
        replaceConnection(connector.get());
    }

    private void countInstances() throws InterruptedException, ExecutionException, TimeoutException {
        int counted = ((Long) await(INSTANCES, key("instances"), id, Long.toString(INSTANCE_TTL.toMillis()))
                        .get(0))
                .intValue();
        // After an outage the others need a moment to register again.
        boolean settled = failure.get() == null && System.nanoTime() - upSince > INSTANCE_TTL.toNanos();
        instances = settled ? counted : Math.max(instances, counted);
    }

    /** The scratch key has this key's prefix, which an ACL may require. Its hash tag puts it in this key's slot. */
    private void probe(String key) throws InterruptedException, ExecutionException, TimeoutException {
        await(requireConnection().run(PROBE, key + ":probe{" + key + "}"));
    }

    private void resume(CommandFailure known) throws InterruptedException, ExecutionException, TimeoutException {
        for (int attempt = 0; attempt < PROBE_ATTEMPTS; attempt++) {
            long sent = System.nanoTime();
            probe(known.key());
            if (System.nanoTime() - sent <= budget.toNanos()) {
                if (logged || upSince == 0) {
                    upSince = sent;
                    partial.reset();
                } else {
                    partial.noteInterruption(known, sent);
                }
                failure.set(null);
                if (logged) {
                    logged = false;
                    LOG.info("Redis answers again, and sharing has resumed.");
                }
                return;
            }
        }
        report(timeoutMessage());
    }

    private void report(String cause) {
        failure.updateAndGet(known -> known == null ? null : new CommandFailure(known.key(), cause));
        if (!logged) {
            logged = true;
            LOG.warn("Redis cannot be used (" + cause + "). Until it can, shared limits follow on-outage, with "
                    + instances + " instance(s) known, and changes may not be shared.");
        }
    }

    /**
     * Blocks until Redis replies. It is tried even while the session is down, as long as there is a connection.
     *
     * @throws IllegalStateException with the cause, if there is no reply or the reply is an error
     */
    List<Object> runBlocking(LuaScript script, String key, String... arguments) {
        try {
            return await(script, key, arguments);
        } catch (InterruptedException | ExecutionException | TimeoutException e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw new IllegalStateException("Redis cannot be used (" + describe(e) + ")", e);
        }
    }

    private List<Object> await(LuaScript script, String key, String... arguments)
            throws InterruptedException, ExecutionException, TimeoutException {
        RedisConnector current = requireConnection();
        try {
            return await(current.run(script, key, arguments));
        } catch (ExecutionException | TimeoutException e) {
            // On a cluster, this may be the only command to this key's node, so it must trigger the new connection.
            if (current == connection && !RedisConnector.isErrorReply(e)) {
                fail(key, describe(e));
            }
            throw e;
        }
    }

    private List<Object> await(CompletableFuture<List<Object>> reply)
            throws InterruptedException, ExecutionException, TimeoutException {
        return reply.get(backgroundTimeout(budget).toNanos(), TimeUnit.NANOSECONDS);
    }

    private RedisConnector requireConnection() throws ExecutionException {
        RedisConnector current = connection;
        if (current == null) {
            throw new ExecutionException(Objects.requireNonNullElse(outage(), "not connected"), null);
        }
        return current;
    }

    private void disconnect() {
        replaceConnection(null);
    }

    private void replaceConnection(@Nullable RedisConnector next) {
        RedisConnector old = connection;
        connection = next;
        if (old != null) {
            old.close();
        }
    }

    void stop() {
        Thread thread = monitor;
        monitor = null;
        wake.release();
        try {
            if (thread != null) {
                thread.join(2 * backgroundTimeout(budget).toMillis());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
