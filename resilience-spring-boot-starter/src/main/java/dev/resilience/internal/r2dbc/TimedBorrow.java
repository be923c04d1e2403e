package dev.resilience.internal.r2dbc;

import dev.resilience.core.spi.DeadlineScope;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Delays the cancellation of a borrow after the deadline, until the connection's work has been stopped. A pool takes
 * its connection back when the borrow is cancelled, even if it has already delivered it. That happens, for example,
 * when a timeout fires during a {@code BEGIN}.
 */
final class TimedBorrow implements CoreSubscriber<Object>, Subscription {
    private final CoreSubscriber<? super Object> borrower;
    private final DeadlineScope deadline;
    private volatile @Nullable Subscription pool;
    private volatile @Nullable ConnectionWatchdog delivered;

    private TimedBorrow(CoreSubscriber<? super Object> borrower, DeadlineScope deadline) {
        this.borrower = borrower;
        this.deadline = deadline;
    }

    static Mono<Object> around(Mono<?> borrowing, DeadlineScope deadline) {
        return borrowing
                .cast(Object.class)
                .hide()
                .transform(Operators.<Object, Object>lift((source, borrower) -> new TimedBorrow(borrower, deadline)));
    }

    @Override
    public void cancel() {
        Subscription upstream = Objects.requireNonNull(pool);
        ConnectionWatchdog watchdog = delivered;
        if (watchdog != null && ConnectionWatchdog.hasPassed(deadline)) {
            watchdog.stopAll().onErrorComplete().doOnTerminate(upstream::cancel).subscribe();
        } else {
            upstream.cancel();
        }
    }

    @Override
    public void request(long count) {
        Objects.requireNonNull(pool).request(count);
    }

    @Override
    public Context currentContext() {
        return borrower.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        pool = subscription;
        borrower.onSubscribe(this);
    }

    @Override
    public void onNext(Object connection) {
        delivered = WatchedConnection.watchdogOf(connection);
        borrower.onNext(connection);
    }

    @Override
    public void onError(Throwable error) {
        borrower.onError(error);
    }

    @Override
    public void onComplete() {
        borrower.onComplete();
    }
}
