package dev.resilience.internal.jdbc;

import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.support.PrivateField;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.Socket;
import java.sql.Connection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;

/**
 * Closes the socket of a driver's connection, because the driver's own {@code abort} can block on the call that it
 * should end. MariaDB's driver first connects to the server. With a multi-host URL, Connector/J takes the lock that the
 * call holds. And all drivers close a TLS socket gracefully, which waits for a blocked write.
 */
final class DriverSockets {
    private static final String CONSEQUENCE = "a timeout may not free a caller from a silent database";

    private static final String MYSQL_HOSTS = "com.mysql.cj.jdbc.ha.MultiHostConnectionProxy";
    private static final String MARIADB_HOSTS = "org.mariadb.jdbc.client.impl.MultiPrimaryClient";

    private static final List<PrivateField<Object>> MARIADB_CURRENT_HOST = fields(MARIADB_HOSTS + "#currentClient");

    /** With both set, Connector/J tries no other host. */
    private static final List<PrivateField<Object>> MYSQL_CLOSED =
            fields(MYSQL_HOSTS + "#isClosed", MYSQL_HOSTS + "#closedExplicitly");

    /** Each of these fields leads one step from a connection towards its socket. */
    private static final List<PrivateField<Object>> STEPS = Stream.concat(
                    MARIADB_CURRENT_HOST.stream(),
                    fields(
                            "org.postgresql.jdbc.PgConnection#queryExecutor",
                            "org.postgresql.core.QueryExecutorBase#pgStream",
                            "org.postgresql.core.PGStream#connection",
                            "com.mysql.cj.jdbc.ha.MultiHostMySQLConnection#thisAsProxy",
                            MYSQL_HOSTS + "#currentConnection",
                            "com.mysql.cj.jdbc.ConnectionImpl#session",
                            "com.mysql.cj.CoreSession#protocol",
                            "com.mysql.cj.protocol.AbstractProtocol#socketConnection",
                            "com.mysql.cj.protocol.AbstractSocketConnection#mysqlSocket",
                            "org.mariadb.jdbc.Connection#client",
                            "org.mariadb.jdbc.client.impl.StandardClient#socket")
                            .stream())
            .toList();

    private DriverSockets() {}

    /** Loads this class, so that a driver that lacks one of the fields above is reported at start-up. */
    static void check() {}

    /** Looks up the named fields, and skips those of drivers that are not on the class path. */
    private static List<PrivateField<Object>> fields(String... names) {
        return Stream.of(names)
                .map(name -> name.split("#", 2))
                .filter(name -> Libraries.isPresent(name[0]))
                .map(name -> PrivateField.<Object>optional(name[0], name[1], Object.class, CONSEQUENCE))
                .toList();
    }

    /** Returns false if it finds no socket, for example with an unknown driver. */
    static boolean close(Connection connection) {
        Object part = connection;
        while (part != null && !(part instanceof Socket)) {
            Object inner = inside(part);
            preventFailover(part);
            part = inner;
        }
        if (!(part instanceof Socket socket)) {
            return false;
        }
        try (socket) {
            socket.setSoLinger(true, 0); // This is how long a TLS socket waits for a blocked write.
        } catch (IOException | UnsupportedOperationException closedOrNotTcp) {
            // It is closed either way.
        }
        return true;
    }

    private static @Nullable Object inside(Object part) {
        if (Proxy.isProxyClass(part.getClass())) {
            return Proxy.getInvocationHandler(part);
        }
        if (part instanceof AbortedHost aborted) {
            return aborted.client();
        }
        return STEPS.stream()
                .map(step -> step.read(part))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /**
     * A driver with several hosts would reconnect on the caller's thread, and might repeat the statement on another
     * host.
     */
    private static void preventFailover(Object part) {
        for (PrivateField<Object> flag : MYSQL_CLOSED) {
            if (flag.read(part) != null) {
                flag.write(part, true);
            }
        }
        for (PrivateField<Object> host : MARIADB_CURRENT_HOST) {
            Object client = host.read(part);
            if (client != null && !Proxy.isProxyClass(client.getClass())) {
                Class<?> type = ClassUtils.resolveClassName(
                        "org.mariadb.jdbc.client.Client", client.getClass().getClassLoader());
                host.write(
                        part,
                        Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, new AbortedHost(client)));
            }
        }
    }

    /**
     * MariaDB's driver fails over even after it is closed. It first asks for the address of the failed host, so this
     * handler throws there.
     */
    private record AbortedHost(Object client) implements InvocationHandler {
        @Override
        public @Nullable Object invoke(Object proxy, Method method, @Nullable Object[] arguments) throws Throwable {
            if (method.getName().equals("getHostAddress")) {
                throw new IllegalStateException("The connection was aborted after its deadline");
            }
            return AopUtils.invokeJoinpointUsingReflection(client, method, arguments);
        }
    }
}
