package dev.resilience.internal.jdbc;

import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.support.PrivateField;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Cancels and aborts, where drivers differ from what JDBC suggests. It works on the driver's own objects: a pool would
 * take a failed cancel for a broken connection, and then ignore the abort.
 */
final class Drivers {
    /** Where a thread is, going by its stack. */
    enum Position {
        IN_WRAPPER,
        IN_DRIVER,
        ELSEWHERE
    }

    private static final Log LOG = LogFactory.getLog(Drivers.class);

    private static final String SLOW_CANCEL = "a timeout may have to abort a connection that it could have kept";
    private static final String SLOW_ABORT = "a timeout may not free a caller from a silent MariaDB server";

    /** pgjdbc's {@code Statement.cancel} ignores {@code next()}, and makes the query's thread wait for it, abort or not. */
    private static final @Nullable Method POSTGRES_CANCEL =
            find("org.postgresql.PGConnection", "cancelQuery", SLOW_CANCEL);

    /** MariaDB's {@code Statement.cancel} ignores a result set that reads its remaining rows as it closes. */
    private static final @Nullable Method MARIADB_CANCEL =
            find("org.mariadb.jdbc.Connection", "cancelCurrentQuery", SLOW_CANCEL);

    /** Connector/J's {@code Statement.cancel} acts only while this flag is set, which it is not while rows stream. */
    private static final @Nullable Method MYSQL_EXECUTING =
            find("com.mysql.cj.Query", "getStatementExecuting", SLOW_CANCEL);

    /** MariaDB's {@code abort} first connects to the server to send a KILL, and then waits for the blocked read. */
    private static final @Nullable Method MARIADB_CLIENT = find("org.mariadb.jdbc.Connection", "getClient", SLOW_ABORT);

    private static final String MYSQL_PROXY = "com.mysql.cj.jdbc.ha.MultiHostConnectionProxy$JdbcInterfaceProxy";

    /** Under a multi-host URL, Connector/J's statement is a proxy whose {@code cancel} waits for the running query. */
    private static final @Nullable PrivateField<Object> MYSQL_PROXIED = Libraries.isPresent(MYSQL_PROXY)
            ? PrivateField.optional(MYSQL_PROXY, "invokeOn", Object.class, SLOW_CANCEL)
            : null;

    /** The first two parts of a class's name, such as {@code org.postgresql.}, stand for its driver. */
    private static final Pattern VENDOR = Pattern.compile("^(\\w+\\.\\w+\\.).*");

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

    private static boolean has(Object target, @Nullable Method method) {
        return method != null && method.getDeclaringClass().isInstance(target);
    }

    private static @Nullable Object invoke(Object target, @Nullable Method method) {
        return method != null && has(target, method) ? ReflectionUtils.invokeMethod(method, target) : null;
    }

    /** Asks the server to stop what the connection is running. It blocks if the server is silent. */
    static void cancel(Connection connection, Statement pooled) throws SQLException {
        if (has(connection, POSTGRES_CANCEL)) {
            invoke(connection, POSTGRES_CANCEL);
        } else if (has(connection, MARIADB_CANCEL)) {
            invoke(connection, MARIADB_CANCEL);
        } else {
            Statement own = withoutProxies(unwrap(pooled));
            AtomicBoolean executing = invoke(own, MYSQL_EXECUTING) instanceof AtomicBoolean flag ? flag : null;
            boolean streaming = executing != null && executing.compareAndSet(false, true);
            try {
                own.cancel();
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
     * Closes the connection under a thread that is blocked on it, and returns false if it cannot. Where the socket can be
     * closed, this takes none of the driver's locks: Connector/J's {@code abort} can deadlock with that thread.
     */
    static boolean disconnect(Connection connection) {
        return closeSocket(connection) || abortByDriver(connection);
    }

    /** For the connection's own thread. Returns false if the driver cannot abort, as H2's cannot. */
    static boolean abort(Connection connection) {
        return (closeSocket(connection) && has(connection, MARIADB_CLIENT)) || abortByDriver(connection);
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
     * H2 keeps a cancel that came too late with the cached query, and applies it to the next user. Setting the schema
     * clears that cache.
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

    static Position positionOf(Thread thread, @Nullable Connection connection) {
        String vendor = connection == null
                ? null
                : VENDOR.matcher(connection.getClass().getName()).replaceFirst("$1");
        String wrappers = ForwardingConnection.class.getPackageName() + ".Forwarding";
        Position position = Position.ELSEWHERE;
        for (StackTraceElement frame : thread.getStackTrace()) {
            String type = frame.getClassName();
            if (type.startsWith(wrappers)
                    || type.equals(ConnectionWatch.class.getName())
                    || type.equals(JdbcWrapper.class.getName())
                    || type.equals(WatchedResultSet.class.getName())) {
                return Position.IN_WRAPPER;
            }
            if (vendor != null && type.startsWith(vendor)) {
                position = Position.IN_DRIVER;
            }
        }
        return position;
    }
}
