package dev.resilience.internal.jdbc;

import dev.resilience.core.TimeSource;
import java.sql.Connection;
import java.sql.Statement;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Stops one call to a driver that has outlasted its deadline: by a cancel, and if that does not end it, by an abort.
 * A cancel opens a new connection, and blocks if the server is silent or full. So the abort does not wait for it.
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
    private final Cancels cancels;
    private final Supplier<@Nullable Connection> driver;
    private final @Nullable Statement statement;

    private Runnable stopCancelTimer = () -> {};
    private Runnable stopAbortTimer = () -> {};
    private @Nullable CompletableFuture<@Nullable Void> latestCancel;
    private int repeats;
    private boolean ended;
    private boolean gaveUp;
    private boolean settled;

    /** With no statement, there is nothing to cancel. */
    OverdueCall(
            TimeSource time, Cancels cancels, Supplier<@Nullable Connection> driver, @Nullable Statement statement) {
        this.time = time;
        this.cancels = cancels;
        this.driver = driver;
        this.statement = statement;
    }

    synchronized void start(long cancelAfterNanos, long abortAfterNanos) {
        stopAbortTimer = time.schedule(abortAfterNanos, this::giveUp);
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
        return !ended && !gaveUp;
    }

    private void cancel(Statement running) {
        CompletableFuture<@Nullable Void> sent = new CompletableFuture<>();
        try {
            cancels.send(time, this::isRunning, () -> {
                Connection own = driver.get();
                if (own != null && beginCancel(sent)) {
                    Drivers.cancel(own, running);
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

    private void giveUp() {
        CompletableFuture<@Nullable Void> stuck;
        synchronized (this) {
            if (settled) {
                return;
            }
            gaveUp = true;
            stuck = latestCancel;
        }
        time.execute(cancels.aborts(), () -> {
            Connection own = driver.get();
            if (own != null) {
                Drivers.disconnect(own);
            }
        });
        if (stuck != null) {
            stuck.complete(null);
        }
    }

    /**
     * The calling thread reports that the driver has returned. A cancel that is on its way could hit the next statement.
     * So this waits for it, and if it is still stuck when the time is up, the connection is aborted all the same.
     */
    Result end() {
        CompletableFuture<@Nullable Void> cancel;
        synchronized (this) {
            ended = true;
            cancel = latestCancel;
            stopCancelTimer.run();
        }
        if (cancel != null) {
            cancel.join();
        }
        boolean aborts;
        synchronized (this) {
            settled = true;
            aborts = gaveUp;
            stopAbortTimer.run();
        }
        Connection own = driver.get();
        if (own != null && aborts && Drivers.abort(own)) { // The other thread has at most closed its socket.
            return Result.ABORTED;
        }
        if (own != null && cancel != null) {
            Drivers.clearPendingCancel(own);
        }
        return cancel != null ? Result.CANCELLED : Result.UNTOUCHED;
    }
}
