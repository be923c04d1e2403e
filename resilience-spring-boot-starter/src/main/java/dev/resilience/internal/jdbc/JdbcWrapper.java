package dev.resilience.internal.jdbc;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.internal.jdbc.ConnectionWatchdog.Activity;
import java.io.Closeable;
import java.sql.Blob;
import java.sql.Clob;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLXML;
import java.sql.Statement;
import java.sql.Wrapper;
import org.jspecify.annotations.Nullable;

/**
 * The base class of the wrappers for a borrowed connection and its statements, result sets and metadata. They tell a
 * {@link ConnectionWatchdog} when the driver is called. The classes named {@code Watched...} hold the methods that do more
 * than that. The build generates the other methods, in subclasses named {@code Forwarding...}: see
 * {@code src/build/java}.
 */
abstract class JdbcWrapper implements Wrapper {
    interface SqlCall<T extends @Nullable Object> {
        T run() throws SQLException;
    }

    interface SqlTask extends SqlCall<Boolean> {
        void perform() throws SQLException;

        @Override
        default Boolean run() throws SQLException {
            perform();
            return true;
        }
    }

    final ConnectionWatchdog watchdog;

    JdbcWrapper(ConnectionWatchdog watchdog) {
        this.watchdog = watchdog;
    }

    /** The pool's or the driver's own object. */
    abstract Wrapper target();

    abstract WatchedConnection connection();

    /** The statement to cancel if a call to this object is still running at the deadline. */
    @Nullable
    Statement cancellable() {
        return null;
    }

    final boolean begin() {
        return watchdog.begin(Activity.CALL, cancellable());
    }

    final <T extends @Nullable Object> T call(int activity, SqlCall<T> call) throws SQLException {
        boolean outermost = watchdog.begin(activity, cancellable());
        try {
            return call.run();
        } catch (SQLException e) {
            throw failed(outermost, e);
        } catch (RuntimeException e) {
            throw failed(outermost, e);
        } finally {
            watchdog.end(outermost);
        }
    }

    final void run(SqlTask task) throws SQLException {
        call(Activity.CALL, task);
    }

    /**
     * Throws the timeout if the call was stopped at its deadline. Otherwise it returns the error, for the caller to
     * throw.
     */
    final <E extends Exception> E failed(boolean outermost, E error) {
        DeadlineExceededException timeout = outermost ? watchdog.timeoutThatCaused(error) : null;
        if (timeout != null) {
            connection().markRollbackOnly(timeout);
            throw timeout;
        }
        return error;
    }

    /** Closing may read and discard the remaining rows. It is not an error if the deadline stops that. */
    final void closeUnlessStopped(SqlTask close) throws SQLException {
        try {
            run(close);
        } catch (DeadlineExceededException stopped) {
            // The guard reports the timeout to the caller.
        } catch (SQLException e) {
            if (!watchdog.isAborted()) {
                throw e;
            }
        }
    }

    @Nullable
    ResultSet watched(@Nullable ResultSet rows) throws SQLException {
        return rows == null ? null : new ForwardingResultSet(rows, this);
    }

    /**
     * Returns the result unchanged, and records whether the application can call the driver through it. Such objects
     * are not wrapped, because that would hide their vendor's type.
     */
    final <T extends @Nullable Object> T expose(T result) {
        boolean plain = result == null || result instanceof String || result instanceof Number;
        if (!plain
                && (result instanceof Connection
                        || result instanceof Statement
                        || result instanceof ResultSet
                        || result instanceof Blob
                        || result instanceof Clob
                        || result instanceof SQLXML
                        || result instanceof Closeable)) {
            watchdog.markExposed();
        }
        return result;
    }

    @Override
    public final <T> T unwrap(Class<T> type) throws SQLException {
        T unwrapped = call(Activity.CALL, () -> expose(target().unwrap(type)));
        if (unwrapped != null && (this instanceof Connection || this instanceof Statement)) {
            connection().writes().unwrapped();
        }
        return unwrapped;
    }

    @Override
    public final boolean isWrapperFor(Class<?> type) throws SQLException {
        return type == JdbcWrapper.class || target().isWrapperFor(type);
    }

    @Override
    public final String toString() {
        return target().toString();
    }
}
