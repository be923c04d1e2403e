package dev.resilience.internal.jdbc;

import dev.resilience.core.TimeSource;
import java.sql.Connection;
import java.sql.Statement;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Stops one call to a driver that is still running after its deadline. It cancels the statement, and aborts the
 * connection if that does not end the call. A cancel opens a new connection, and blocks if the server is full or does
 * not answer. So the abort does not wait for the cancel.
 */
final class OverdueCall {
    enum Result {
        UNTOUCHED,
        CANCELLED,
        ABORTED
    }

    /** A cancel does nothing if it arrives before the statement. So it is repeated after these pauses. */
    private static final long[] PAUSE_NANOS = {20_000_000, 200_000_000};

    private final TimeSource time;
    private final CancelLimiter cancels;
    private final Supplier<@Nullable Connection> driver;
    private final @Nullable Statement statement;

    private Runnable stopCancelTimer = () -> {};
    private Runnable stopAbortTimer = () -> {};
    private @Nullable CompletableFuture<@Nullable Void> latestCancel;
    private int repeats;
    private boolean driverReturned;
    private boolean abortStarted;
    private boolean finished;

    /** @param statement the statement to cancel, or null if the call can only be aborted */
    OverdueCall(
            TimeSource time,
            CancelLimiter cancels,
            Supplier<@Nullable Connection> driver,
            @Nullable Statement statement) {
        this.time = time;
        this.cancels = cancels;
        this.driver = driver;
        this.statement = statement;
    }

    synchronized void start(long cancelAfterNanos, long abortAfterNanos) {
        stopAbortTimer = time.schedule(abortAfterNanos, this::startAbort);
        cancelAfter(cancelAfterNanos);
    }

    private void cancelAfter(long nanos) {
        Statement running = statement;
        if (running == null) {
            return;
        }
        Runnable send = () -> time.execute(cancels, () -> cancel(running));
        if (nanos == 0) {
            send.run();
        } else {
            stopCancelTimer = time.schedule(nanos, send);
        }
    }

    private synchronized boolean isRunning() {
        return !driverReturned && !abortStarted;
    }

    private void cancel(Statement running) {
        CompletableFuture<@Nullable Void> sent = new CompletableFuture<>();
        try {
            cancels.send(time, this::isRunning, () -> {
                Connection connection = driver.get();
                if (connection != null && beginCancel(sent)) {
                    Drivers.cancel(connection, running);
                }
            });
        } finally {
            sent.complete(null);
        }
        synchronized (this) {
            if (isRunning() && repeats < PAUSE_NANOS.length) {
                cancelAfter(PAUSE_NANOS[repeats++]);
            }
        }
    }

    private synchronized boolean beginCancel(CompletableFuture<@Nullable Void> sent) {
        if (isRunning()) {
            latestCancel = sent;
        }
        return isRunning();
    }

    private void startAbort() {
        CompletableFuture<@Nullable Void> blockedCancel;
        synchronized (this) {
            if (finished) {
                return;
            }
            abortStarted = true;
            blockedCancel = latestCancel;
        }
        time.execute(cancels.abortGroup(), () -> {
            Connection connection = driver.get();
            if (connection != null) {
                Drivers.disconnect(connection);
            }
        });
        if (blockedCancel != null) {
            blockedCancel.complete(null);
        }
    }

    /**
     * Called on the caller's thread when the driver has returned. A cancel that is in progress could hit the next
     * statement, so this waits for it. If it is still blocked when the abort is due, the connection is aborted anyway.
     */
    Result end() {
        CompletableFuture<@Nullable Void> cancel;
        synchronized (this) {
            driverReturned = true;
            cancel = latestCancel;
            stopCancelTimer.run();
        }
        if (cancel != null) {
            cancel.join();
        }
        boolean aborts;
        synchronized (this) {
            finished = true;
            aborts = abortStarted;
            stopAbortTimer.run();
        }
        Connection connection = driver.get();
        if (connection != null
                && aborts
                && Drivers.abort(connection)) { // Another thread may have closed only the socket.
            return Result.ABORTED;
        }
        if (connection != null && cancel != null) {
            Drivers.clearPendingCancel(connection);
        }
        return cancel != null ? Result.CANCELLED : Result.UNTOUCHED;
    }
}
