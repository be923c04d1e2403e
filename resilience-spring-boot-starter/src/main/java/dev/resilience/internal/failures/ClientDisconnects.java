package dev.resilience.internal.failures;

import dev.resilience.core.spi.Causes;
import dev.resilience.internal.support.TypeMatcher;
import java.util.List;
import java.util.stream.Stream;

/**
 * Recognizes that our own client has disconnected, by the web server's exception types. Spring's {@code
 * DisconnectedClientHelper} also matches "broken pipe" and "connection reset" in a message, but a failing dependency
 * causes those too.
 */
final class ClientDisconnects {
    private static final TypeMatcher OF_SERVERS = new TypeMatcher(
            "org.apache.catalina.connector.ClientAbortException",
            "org.apache.coyote.CloseNowException",
            "org.springframework.web.context.request.async.AsyncRequestNotUsableException");

    /** Jetty's and Reactor Netty's clients, R2DBC drivers among them, throw the same types as their servers. */
    private static final TypeMatcher OF_SERVERS_AND_CLIENTS =
            new TypeMatcher("org.eclipse.jetty.io.EofException", "reactor.netty.channel.AbortedException");

    private static final List<String> CLIENT_PACKAGES = List.of(
            "org.springframework.web.client.",
            "org.springframework.web.reactive.function.client.",
            "org.eclipse.jetty.client.",
            "reactor.netty.http.client.",
            "org.springframework.web.reactive.socket.client.",
            "feign.",
            "org.springframework.dao.",
            "io.r2dbc.",
            "io.asyncer.r2dbc.",
            "org.mariadb.r2dbc.");

    private ClientDisconnects() {}

    /** Causes count, since a JSON writer or a lambda that writes to the response has to wrap the exception. */
    static boolean isDisconnect(Throwable error) {
        List<Throwable> chain = Causes.chain(error);
        return chain.stream().anyMatch(OF_SERVERS::matchesInstance)
                || (chain.stream().anyMatch(OF_SERVERS_AND_CLIENTS::matchesInstance)
                        && chain.stream().noneMatch(ClientDisconnects::comesFromClient));
    }

    private static boolean comesFromClient(Throwable error) {
        return Stream.concat(
                        Stream.of(error.getClass().getName()),
                        Stream.of(error.getStackTrace()).map(StackTraceElement::getClassName))
                .anyMatch(name -> CLIENT_PACKAGES.stream().anyMatch(name::startsWith));
    }
}
