package dev.resilience.internal.r2dbc;

import dev.resilience.core.TimeSource;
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
 * Stops what one borrowed connection is doing at a deadline. Cancelling a subscription only discards its rows: the
 * server works on, and the connection's next user would wait behind it.
 *
 * <p>A stop cancels the statement, and then asks the connection for an answer, which shows that it is idle. With no
 * answer in time, the connection is aborted. Its later work and its return to the pool wait for the stop, so that a
 * cancel never hits another statement.
 */
final class ConnectionWatchdog {
    /** How long a server gets to answer once the deadline has passed. */
    private static final long PATIENCE_NANOS = 1_000_000_000;

    /** A server ignores a cancel that overtakes its statement, so one more is sent after this time. */
    private static final long RESEND_NANOS = 100_000_000;

    private static final boolean HAS_POSTGRES = Libraries.isPresent("io.r2dbc.postgresql.api.PostgresqlConnection");
    private static final Log LOG = LogFactory.getLog(ConnectionWatchdog.class);

    private final Connection connection;
    private final Mono<Void> discard;

    /** What ends each operation that is under a deadline. */
    private final Map<Object, Runnable> unfinished = new ConcurrentHashMap<>();

    /** Fails at the abort. A driver may queue its close behind the operation that gets no answer, and so never end that. */
    private final Sinks.Empty<Void> abortSignal = Sinks.empty();

    private volatile @Nullable CompletableFuture<Boolean> stopping;
    private volatile boolean wasStopped;
    private volatile boolean aborted;
    private boolean closed;

    /** @param discard gives an aborted connection's place in its pool back */
    ConnectionWatchdog(Connection connection, Mono<Void> discard) {
        this.discard = discard;
        this.connection = connection;
    }

    boolean isAborted() {
        return aborted;
    }

    /** Subscribes to the operation once no stop is in progress. */
    <T> Flux<T> inTurn(Publisher<T> operation) {
        return Flux.defer(() -> {
            CompletableFuture<Boolean> running = stopping;
            return running == null ? operation : Mono.fromFuture(running, true).thenMany(operation);
        });
    }

    /** As {@link #inTurn}, for giving the connection up. Nothing is stopped from then on. */
    Mono<Void> lastInTurn(Supplier<Mono<Void>> close) {
        return Mono.defer(() -> {
            CompletableFuture<Boolean> running;
            synchronized (this) {
                running = stopping;
                closed |= running == null;
            }
            // The cache keeps a subscriber that cancels meanwhile from leaking the connection.
            return running == null
                    ? close.get()
                    : Mono.fromFuture(running, true).then(lastInTurn(close)).cache();
        });
    }

    /** A statement, or the reading of its result. One that starts late, as a clean-up may, gets time to end. */
    <T> Flux<T> statement(@Nullable DeadlineScope deadline, Publisher<T> operation) {
        if (deadline == null) {
            return Flux.from(operation);
        }
        Runnable stop = () -> stop(deadline.time());
        return Flux.defer(() -> watch(deadline, hasPassed(deadline) ? PATIENCE_NANOS : 0, stop, operation))
                .onErrorMap(
                        error -> error instanceof R2dbcException && wasStopped && hasPassed(deadline),
                        deadline::exceeded);
    }

    /**
     * A statement that takes effect at once. Its caller waits for it until {@code end} has run, which is when its reply
     * has come, or at the latest when its stop is over. {@code end} may run more than once.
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

    /** After the deadline, a write with no reply is under way for as long as its stop may take. */
    static void endUnanswered(@Nullable DeadlineScope deadline, Runnable end) {
        if (deadline != null && hasPassed(deadline)) {
            deadline.time().schedule(PATIENCE_NANOS, end);
        } else {
            end.run();
        }
    }

    <T> Flux<T> untilAborted(Publisher<T> operation) {
        return Flux.from(operation).takeUntilOther(abortSignal.asMono());
    }

    /**
     * An operation such as a begin or a rollback. If its subscriber gives up, the transaction's state is unknown, and
     * Spring never closes the connection. So that aborts it at once.
     */
    <T> Flux<T> control(@Nullable DeadlineScope deadline, Publisher<T> operation) {
        return control(deadline, PATIENCE_NANOS, operation);
    }

    <T> Flux<T> control(@Nullable DeadlineScope deadline, long patienceNanos, Publisher<T> operation) {
        if (deadline == null) {
            return Flux.from(operation);
        }
        return watch(deadline, patienceNanos, () -> abort(deadline.time()), operation);
    }

    /**
     * Runs {@code ifOverdue} if the operation has not ended {@code patienceNanos} after the deadline, or if its
     * subscriber cancels after the deadline, which hides when it ends.
     */
    private <T> Flux<T> watch(DeadlineScope deadline, long patienceNanos, Runnable ifOverdue, Publisher<T> operation) {
        return Flux.defer(() -> {
            Object key = new Object();
            unfinished.put(key, ifOverdue);
            Runnable overdue = () -> endNow(key);
            Disposable.Composite timers = Disposables.composite();
            Runnable atDeadline = patienceNanos == 0
                    ? overdue
                    : () -> timers.add(deadline.time().schedule(patienceNanos, overdue)::run);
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

    private void endNow(Object operation) {
        Runnable ifOverdue = unfinished.remove(operation);
        if (ifOverdue != null) {
            ifOverdue.run();
        }
    }

    /** Stops all unfinished operations, and completes once the connection is idle or has been discarded. */
    Mono<Void> giveUp() {
        unfinished.keySet().forEach(this::endNow);
        return inTurn(Mono.defer(() -> aborted ? discard : Mono.empty())).then();
    }

    static boolean hasPassed(DeadlineScope deadline) {
        DeadlineScope inForce = deadline.inForce();
        return inForce != null && inForce.isExpired();
    }

    private void stop(TimeSource time) {
        CompletableFuture<Boolean> own = new CompletableFuture<>();
        synchronized (this) {
            if (closed || aborted || stopping != null) {
                return;
            }
            stopping = own;
            wasStopped = true;
        }
        Mono<Void> abort = Mono.fromRunnable(() -> abort(time));
        Mono<Void> stop = Mono.defer(() -> becomeIdle(time))
                .onErrorResume(unusable -> abort)
                .timeout(after(time, PATIENCE_NANOS), abort)
                .doOnTerminate(() -> {
                    stopping = null;
                    own.complete(true);
                });
        time.execute(group(), stop::subscribe);
    }

    private Mono<Void> becomeIdle(TimeSource time) {
        Connection physical = physical();
        // In a failed transaction the connection is not valid, but that is an answer too.
        Mono<Void> answer = Mono.defer(() -> Mono.from(physical.validate(ValidationDepth.REMOTE)))
                .then();
        Mono<Void> cancel = HAS_POSTGRES ? PostgresCancel.of(physical) : null;
        if (cancel == null) {
            return answer;
        }
        // A cancel is a new connection, so it is not repeated to a server that has not taken the first.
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
        // A silent server may never let the close end, so the pool does not wait for it.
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

    /** A driver may block, as H2's does, and the application's code goes on where a stop ends. */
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
