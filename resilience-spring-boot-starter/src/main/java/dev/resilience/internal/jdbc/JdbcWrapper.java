package dev.resilience.internal.jdbc;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.internal.jdbc.ConnectionWatch.Activity;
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
 * The base of the wrappers around a borrowed connection and what comes from it. They tell a {@link ConnectionWatch} when
 * the driver is called. The classes named {@code Watched...} hold the methods that do more than that. The build
 * generates the others, in subclasses named {@code Forwarding...}: see {@code src/build/java}.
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

    final ConnectionWatch watch;

    JdbcWrapper(ConnectionWatch watch) {
        this.watch = watch;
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
        return watch.begin(Activity.CALL, cancellable());
    }

    final <T extends @Nullable Object> T call(int activity, SqlCall<T> call) throws SQLException {
        boolean outermost = watch.begin(activity, cancellable());
        try {
            return call.run();
        } catch (SQLException e) {
            throw failed(outermost, e);
        } catch (RuntimeException e) {
            throw failed(outermost, e);
        } finally {
            watch.end(outermost);
        }
    }

    final void run(SqlTask task) throws SQLException {
        call(Activity.CALL, task);
    }

    /** Throws the timeout if the call was stopped for its deadline. Otherwise returns the error, to be thrown. */
    final <E extends Exception> E failed(boolean outermost, E error) {
        DeadlineExceededException timeout = outermost ? watch.timeoutBehind(error) : null;
        if (timeout != null) {
            connection().doomTransaction(timeout);
            throw timeout;
        }
        return error;
    }

    /** Closing may read the remaining rows, which nobody wants. So it is no error if that was stopped. */
    final void closeUnlessStopped(SqlTask close) throws SQLException {
        try {
            run(close);
        } catch (DeadlineExceededException stopped) {
            // The caller learns of the deadline from its guard.
        } catch (SQLException e) {
            if (!watch.isAborted()) {
                throw e;
            }
        }
    }

    @Nullable
    ResultSet watched(@Nullable ResultSet rows) throws SQLException {
        return rows == null ? null : new ForwardingResultSet(rows, this);
    }

    /** Notes a result that can make the driver do I/O where we do not see it. A wrapper would hide its vendor's type. */
    final <T extends @Nullable Object> T handOut(T result) {
        boolean plain = result == null || result instanceof String || result instanceof Number;
        if (!plain
                && (result instanceof Connection
                        || result instanceof Statement
                        || result instanceof ResultSet
                        || result instanceof Blob
                        || result instanceof Clob
                        || result instanceof SQLXML
                        || result instanceof Closeable)) {
            watch.expose();
        }
        return result;
    }

    @Override
    public final <T> T unwrap(Class<T> type) throws SQLException {
        T own = call(Activity.CALL, () -> handOut(target().unwrap(type)));
        if (own != null && (this instanceof Connection || this instanceof Statement)) {
            connection().writes().unwrapped();
        }
        return own;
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
