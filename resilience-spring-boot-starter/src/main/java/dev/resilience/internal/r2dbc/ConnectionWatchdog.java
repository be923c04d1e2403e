package dev.resilience.internal.r2dbc;

import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.internal.support.Libraries;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.R2dbcException;
import io.r2dbc.spi.R2dbcNonTransientResourceException;
import io.r2dbc.spi.ValidationDepth;
import io.r2dbc.spi.Wrapped;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * Stops the work of one borrowed connection at a deadline. Cancelling a subscription only discards its rows. The server
 * continues, and the connection's next user would have to wait for it.
 *
 * <p>A <em>stop</em> cancels the statement, and then validates the connection, because a reply shows that it is idle.
 * If no reply comes in time, the connection is aborted. Later operations and the return to the pool wait for the stop,
 * so that a cancel never hits another statement.
 */
final class ConnectionWatchdog {
    /** How long a server gets to answer once the deadline has passed. */
    private static final long GRACE_NANOS = 1_000_000_000;

    /** A server ignores a cancel that arrives before its statement, so a second one is sent after this time. */
    private static final long RESEND_NANOS = 100_000_000;

    private static final boolean HAS_POSTGRES = Libraries.isPresent("io.r2dbc.postgresql.api.PostgresqlConnection");
    private static final Log LOG = LogFactory.getLog(ConnectionWatchdog.class);

    private final Connection connection;
    private final boolean hasInnerWatchdog;
    private final Mono<Void> discard;

    /** For each running operation under a deadline, the action that stops it. */
    private final Map<Object, Runnable> unfinished = new ConcurrentHashMap<>();

    /**
     * Fails when the connection is aborted. Closing is not enough, because a driver may queue the close behind the
     * operation that gets no reply.
     */
    private final Sinks.Empty<Void> abortSignal = Sinks.empty();

    private volatile @Nullable CompletableFuture<Boolean> stopping;
    private volatile boolean wasStopped;
    private volatile boolean aborted;
    private boolean closed;

    /**
     * @param hasInnerWatchdog whether the connection comes from another factory bean, as behind a routing factory
     * @param discard removes an aborted connection from its pool
     */
    ConnectionWatchdog(Connection connection, boolean hasInnerWatchdog, Mono<Void> discard) {
        this.connection = connection;
        this.hasInnerWatchdog = hasInnerWatchdog;
        this.discard = discard;
    }

    /** The call's deadline, unless an inner watchdog already applies it. */
    @Nullable
    DeadlineScope deadlineOf(@Nullable Call call) {
        return call == null || hasInnerWatchdog ? null : call.deadline();
    }

    boolean isAborted() {
        return aborted;
    }

    /** Subscribes to the operation once no stop is in progress. */
    <T> Flux<T> afterStop(Publisher<T> operation) {
        return Flux.defer(() -> {
            CompletableFuture<Boolean> running = stopping;
            return running == null ? operation : Mono.fromFuture(running, true).thenMany(operation);
        });
    }

    /** Closes the connection once no stop is in progress. No stop begins after that. */
    Mono<Void> closeAfterStop(Supplier<Mono<Void>> close) {
        return Mono.defer(() -> {
            CompletableFuture<Boolean> running;
            synchronized (this) {
                running = stopping;
                closed |= running == null;
            }
            // Without cache(), a subscriber that cancels during the wait would leak the connection.
            return running == null
                    ? close.get()
                    : Mono.fromFuture(running, true).then(closeAfterStop(close)).cache();
        });
    }

    /**
     * Watches a statement, or the reading of its result. If it starts after the deadline, as a clean-up may, it gets
     * the grace period.
     */
    <T> Flux<T> statement(@Nullable DeadlineScope deadline, Publisher<T> operation) {
        if (deadline == null) {
            return Flux.from(operation);
        }
        Runnable stop = () -> stop(deadline.time());
        return Flux.defer(() -> watch(deadline, hasPassed(deadline) ? GRACE_NANOS : 0, stop, operation))
                .onErrorMap(
                        error -> error instanceof R2dbcException && wasStopped && hasPassed(deadline),
                        deadline::exceeded);
    }

    /**
     * Watches a write in autocommit. Its caller waits until {@code end} has run, which happens when the reply arrives,
     * or at the latest when the stop ends. {@code end} may run more than once.
     */
    <T> Flux<T> write(@Nullable DeadlineScope deadline, Runnable end, Flux<T> results) {
        if (deadline == null) {
            return results.doOnTerminate(end).doOnCancel(end);
        }
        AtomicBoolean answered = new AtomicBoolean();
        return watch(deadline, 0, () -> endUnanswered(deadline, end), untilAborted(results))
                .doOnNext(result -> answered.set(true))
                .doOnTerminate(end)
                .doOnCancel(() -> endUnanswered(answered.get() ? null : deadline, end));
    }

    /**
     * Ends a write whose subscriber has cancelled. After the deadline, it counts as running for as long as a stop may
     * take.
     */
    static void endUnanswered(@Nullable DeadlineScope deadline, Runnable end) {
        if (deadline != null && hasPassed(deadline)) {
            deadline.time().schedule(GRACE_NANOS, end);
        } else {
            end.run();
        }
    }

    <T> Flux<T> untilAborted(Publisher<T> operation) {
        return Flux.from(operation).takeUntilOther(abortSignal.asMono());
    }

    /**
     * Watches an operation that controls a transaction, such as a begin or a rollback. If its subscriber cancels after
     * the deadline, the transaction's state is unknown, and Spring never closes the connection. So the connection is
     * then aborted at once.
     */
    <T> Mono<T> control(@Nullable Call call, Publisher<T> operation) {
        return control(call, GRACE_NANOS, operation);
    }

    <T> Mono<T> control(@Nullable Call call, long graceNanos, Publisher<T> operation) {
        DeadlineScope deadline = deadlineOf(call);
        return Mono.from(afterStop(
                deadline == null
                        ? Flux.from(operation)
                        : watch(deadline, graceNanos, () -> abort(deadline.time()), operation)));
    }

    /**
     * Runs {@code ifOverdue} if the operation has not ended {@code graceNanos} after the deadline. It also does so if
     * the subscriber cancels after the deadline, because the operation's end can then no longer be seen.
     */
    private <T> Flux<T> watch(DeadlineScope deadline, long graceNanos, Runnable ifOverdue, Publisher<T> operation) {
        return Flux.defer(() -> {
            Object key = new Object();
            unfinished.put(key, ifOverdue);
            Runnable overdue = () -> stopOperation(key);
            Disposable.Composite timers = Disposables.composite();
            Runnable atDeadline =
                    graceNanos == 0 ? overdue : () -> timers.add(deadline.time().schedule(graceNanos, overdue)::run);
            timers.add(deadline.onExpiry(atDeadline)::close);
            Runnable forget = () -> {
                timers.dispose();
                unfinished.remove(key);
            };
            return Flux.from(operation).doOnTerminate(forget).doOnCancel(() -> {
                if (hasPassed(deadline)) {
                    overdue.run();
                }
                forget.run();
            });
        });
    }

    private void stopOperation(Object operation) {
        Runnable ifOverdue = unfinished.remove(operation);
        if (ifOverdue != null) {
            ifOverdue.run();
        }
    }

    /** Stops all unfinished operations, and completes once the connection is idle or has been discarded. */
    Mono<Void> stopAll() {
        unfinished.keySet().forEach(this::stopOperation);
        return afterStop(Mono.defer(() -> aborted ? discard : Mono.empty())).then();
    }

    static boolean hasPassed(DeadlineScope deadline) {
        DeadlineScope inForce = deadline.inForce();
        return inForce != null && inForce.isExpired();
    }

    private void stop(TimeSource time) {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        synchronized (this) {
            if (closed || aborted || stopping != null) {
                return;
            }
            stopping = done;
            wasStopped = true;
        }
        Mono<Void> abort = Mono.fromRunnable(() -> abort(time));
        Mono<Void> stop = Mono.defer(() -> becomeIdle(time))
                .onErrorResume(unusable -> abort)
                .timeout(after(time, GRACE_NANOS), abort)
                .doOnTerminate(() -> {
                    stopping = null;
                    done.complete(true);
                });
        time.execute(group(), stop::subscribe);
    }

    private Mono<Void> becomeIdle(TimeSource time) {
        Connection physical = physical();
        // In a failed transaction the connection is not valid, but that reply also shows that it is idle.
        Mono<Void> answer = Mono.defer(() -> Mono.from(physical.validate(ValidationDepth.REMOTE)))
                .then();
        Mono<Void> cancel = HAS_POSTGRES ? PostgresCancel.of(physical) : null;
        if (cancel == null) {
            return answer;
        }
        // Each cancel opens a connection, so the second is sent only if the server has accepted the first.
        return cancel.thenReturn(answer.timeout(
                        after(time, RESEND_NANOS), cancel.onErrorComplete().then(answer)))
                .doOnError(error -> LOG.debug("Could not cancel a statement at its deadline", error))
                .onErrorReturn(answer)
                .flatMap(next -> next);
    }

    private Mono<Boolean> after(TimeSource time, long nanos) {
        return Mono.create(sink ->
                sink.onDispose(time.schedule(nanos, () -> time.execute(group(), () -> sink.success(true)))::run));
    }

    private void abort(TimeSource time) {
        synchronized (this) {
            if (closed || aborted) {
                return;
            }
            aborted = true;
        }
        // If the server does not answer, the close may never end. So the pool does not wait for it.
        Mono<Void> close = Mono.whenDelayError(
                        Mono.defer(() -> Mono.from(physical().close())), discard)
                .doOnError(error -> LOG.debug("Could not close a connection that does not answer", error))
                .onErrorComplete();
        time.execute(
                group(),
                () -> abortSignal.tryEmitError(new R2dbcNonTransientResourceException(
                        "The connection was closed, since no reply came by its deadline")));
        time.execute(group(), close::subscribe);
    }

    /**
     * The executor group for stops. They cannot run on the timer's thread, because a driver such as H2's may block, and
     * because the application's code continues on the thread that ends a stop.
     */
    private Object group() {
        return physical().getClass();
    }

    private Connection physical() {
        Connection inner = connection;
        while (inner instanceof Wrapped<?> wrapper
                && wrapper.unwrap() instanceof Connection next
                && !next.equals(inner)) {
            inner = next;
        }
        return inner;
    }
}
