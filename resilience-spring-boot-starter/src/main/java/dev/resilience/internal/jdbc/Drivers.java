package dev.resilience.internal.jdbc;

import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.support.PrivateField;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Cancels statements and aborts connections, with workarounds for the drivers whose standard JDBC methods are not
 * enough. It uses the driver's own objects, because a pool would treat a failed cancel as a broken connection, and then
 * ignore the abort.
 */
final class Drivers {

    private static final Log LOG = LogFactory.getLog(Drivers.class);

    private static final String SLOW_CANCEL = "a timeout may have to abort a connection that it could have kept";
    private static final String SLOW_ABORT = "a timeout may not free a caller from a silent MariaDB server";

    /**
     * pgjdbc's {@code Statement.cancel} does not stop {@code next()}. It also makes the query's thread wait for the
     * cancel, even after an abort.
     */
    private static final @Nullable Method POSTGRES_CANCEL =
            find("org.postgresql.PGConnection", "cancelQuery", SLOW_CANCEL);

    /** MariaDB's {@code Statement.cancel} does not stop a result set that reads its remaining rows as it closes. */
    private static final @Nullable Method MARIADB_CANCEL =
            find("org.mariadb.jdbc.Connection", "cancelCurrentQuery", SLOW_CANCEL);

    /**
     * Connector/J's {@code Statement.cancel} acts only while this flag is set, and it is not set while rows are
     * streamed.
     */
    private static final @Nullable Method MYSQL_EXECUTING =
            find("com.mysql.cj.Query", "getStatementExecuting", SLOW_CANCEL);

    /** MariaDB's {@code abort} first connects to the server to send a KILL, and then waits for the blocked read. */
    private static final @Nullable Method MARIADB_CLIENT = find("org.mariadb.jdbc.Connection", "getClient", SLOW_ABORT);

    private static final String MYSQL_PROXY = "com.mysql.cj.jdbc.ha.MultiHostConnectionProxy$JdbcInterfaceProxy";

    /** Under a multi-host URL, Connector/J's statement is a proxy whose {@code cancel} waits for the running query. */
    private static final @Nullable PrivateField<Object> MYSQL_PROXIED = Libraries.isPresent(MYSQL_PROXY)
            ? PrivateField.optional(MYSQL_PROXY, "invokeOn", Object.class, SLOW_CANCEL)
            : null;

    private Drivers() {}

    /** Loads this class, so that a driver that lacks one of the members above is reported at start-up. */
    static void check() {
        DriverSockets.check();
    }

    private static @Nullable Method find(String type, String name, String consequence) {
        if (!Libraries.isPresent(type)) {
            return null;
        }
        Method method = ClassUtils.getMethodIfAvailable(
                ClassUtils.resolveClassName(type, Drivers.class.getClassLoader()), name);
        if (method == null) {
            LOG.warn("This version of " + type + " has no method " + name + ", so " + consequence
                    + ". Use the version that your Spring Boot manages, or a newer resilience starter.");
        }
        return method;
    }

    private static boolean declares(Object target, @Nullable Method method) {
        return method != null && method.getDeclaringClass().isInstance(target);
    }

    private static @Nullable Object invoke(Object target, @Nullable Method method) {
        return method != null && declares(target, method) ? ReflectionUtils.invokeMethod(method, target) : null;
    }

    /** Asks the server to stop the connection's running statement. It blocks if the server does not answer. */
    static void cancel(Connection connection, Statement pooled) throws SQLException {
        if (declares(connection, POSTGRES_CANCEL)) {
            invoke(connection, POSTGRES_CANCEL);
        } else if (declares(connection, MARIADB_CANCEL)) {
            invoke(connection, MARIADB_CANCEL);
        } else {
            Statement statement = withoutProxies(unwrap(pooled));
            AtomicBoolean executing = invoke(statement, MYSQL_EXECUTING) instanceof AtomicBoolean flag ? flag : null;
            boolean streaming = executing != null && executing.compareAndSet(false, true);
            try {
                statement.cancel();
            } finally {
                if (executing != null && streaming) {
                    executing.set(false);
                }
            }
        }
    }

    private static Statement unwrap(Statement pooled) {
        try {
            return pooled.unwrap(Statement.class);
        } catch (SQLException unsupported) {
            return pooled;
        }
    }

    private static Statement withoutProxies(Statement statement) {
        return MYSQL_PROXIED != null
                        && Proxy.isProxyClass(statement.getClass())
                        && MYSQL_PROXIED.read(Proxy.getInvocationHandler(statement)) instanceof Statement inner
                ? withoutProxies(inner)
                : statement;
    }

    /**
     * Closes a connection on which another thread is blocked, and returns false if it cannot. It closes the socket if
     * possible, which takes none of the driver's locks. Connector/J's {@code abort} can deadlock with the blocked
     * thread.
     */
    static boolean disconnect(Connection connection) {
        return closeSocket(connection) || abortByDriver(connection);
    }

    /** Aborts from the thread that uses the connection. Returns false if the driver cannot abort, as with H2. */
    static boolean abort(Connection connection) {
        return (closeSocket(connection) && declares(connection, MARIADB_CLIENT)) || abortByDriver(connection);
    }

    private static boolean closeSocket(Connection connection) {
        boolean closed = DriverSockets.close(connection);
        if (closed && invoke(connection, MARIADB_CLIENT) instanceof AutoCloseable session) {
            try {
                session.close();
            } catch (Exception e) {
                LOG.debug("Could not close a session after its socket", e);
            }
        }
        return closed;
    }

    private static boolean abortByDriver(Connection connection) {
        try {
            connection.abort(Runnable::run);
            return connection.isClosed();
        } catch (SQLException | RuntimeException e) {
            LOG.debug("Could not abort a connection after its deadline", e);
            return false;
        }
    }

    /**
     * If a cancel comes too late, H2 stores it with the cached query, and applies it to the next execution. Setting the
     * schema clears that cache.
     */
    static void clearPendingCancel(Connection connection) {
        try {
            if (connection.getClass().getName().startsWith("org.h2.")) {
                connection.setSchema(connection.getSchema());
            }
        } catch (SQLException | RuntimeException e) {
            LOG.debug("Could not reset a connection after a cancel", e);
        }
    }
}
