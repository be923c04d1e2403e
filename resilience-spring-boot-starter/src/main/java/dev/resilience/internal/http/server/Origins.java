package dev.resilience.internal.http.server;

import dev.resilience.internal.http.Origin;
import dev.resilience.internal.support.Libraries;
import io.netty.channel.Channel;
import io.netty.util.AttributeKey;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestWrapper;
import jakarta.servlet.http.HttpServletRequest;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Collections;
import java.util.Objects;
import java.util.Optional;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import reactor.netty.Connection;
import reactor.netty.http.server.HttpServerRequest;

/**
 * Finds the {@link Origin} of a request. Once forwarded headers are on, the remote address that Jetty, Netty and Spring
 * show is one that the client wrote, and Spring hides the header. So both are read from the server's own request and
 * socket.
 */
public final class Origins {
    /** The request attribute in which {@link OriginValve} stores the origin. */
    static final String ATTRIBUTE = Origin.class.getName();

    public static final boolean HAS_NETTY = Libraries.isPresent("reactor.netty.http.server.HttpServerRequest");
    private static final boolean HAS_JETTY = Libraries.isPresent("org.eclipse.jetty.server.ConnectionMetaData");
    private static final boolean HAS_SERVLETS = Libraries.isPresent("jakarta.servlet.http.HttpServletRequest");

    private Origins() {}

    /** Returns null if this is not the request of a known server. */
    public static @Nullable Origin of(@Nullable Object request, String header) {
        Origin origin = HAS_SERVLETS ? Servlets.originOf(request, header) : null;
        if (origin == null && HAS_NETTY) {
            origin = Netty.originOf(request, header);
        }
        return origin == null && HAS_JETTY ? Jetty.originOf(request, header) : origin;
    }

    /** Returns null for a socket that has no IP address. No name is looked up. */
    public static @Nullable String textOf(@Nullable SocketAddress socket) {
        if (!(socket instanceof InetSocketAddress address)) {
            return null;
        }
        return address.isUnresolved()
                ? address.getHostString()
                : address.getAddress().getHostAddress();
    }

    /** The servlet API's part, which is loaded only if that API is present. */
    public static final class Servlets {
        private Servlets() {}

        /** The container's own request, inside all wrappers. */
        public static HttpServletRequest unwrap(ServletRequest request) {
            ServletRequest inner = request;
            while (inner instanceof ServletRequestWrapper wrapper) {
                inner = wrapper.getRequest();
            }
            return (HttpServletRequest) inner;
        }

        /** The origin as the request shows it now. */
        static Origin asShown(HttpServletRequest request, String header) {
            String forwarded = request.getHeader(header) == null
                    ? ""
                    : String.join(",", Collections.list(request.getHeaders(header)));
            return new Origin(request.getRemoteAddr(), forwarded, null);
        }

        static @Nullable Origin originOf(@Nullable Object wrapped, String header) {
            if (!(wrapped instanceof ServletRequest outer)) {
                return null;
            }
            HttpServletRequest request = unwrap(outer);
            if (request.getAttribute(ATTRIBUTE) instanceof Origin seen) {
                return new Origin(seen.peer(), seen.forwarded(), request.getRemoteAddr());
            }
            Origin jetty = HAS_JETTY ? Jetty.originOf(Jetty.coreRequestOf(request), header) : null;
            return jetty != null ? jetty : asShown(request, header);
        }
    }

    private static final class Netty {
        /** Reactor Netty keeps it on the socket's channel, and its getter mixes it with the forwarded headers. */
        private static final AttributeKey<SocketAddress> PROXY_PROTOCOL_CLIENT =
                AttributeKey.valueOf("remoteAddressFromProxyProtocol");

        static @Nullable Origin originOf(@Nullable Object request, String header) {
            return request instanceof HttpServerRequest netty
                    ? new Origin(
                            textOf(netty.connectionRemoteAddress()),
                            String.join(",", netty.requestHeaders().getAll(header)),
                            null,
                            netty instanceof Connection connection ? proxyProtocolClientOf(connection.channel()) : null)
                    : null;
        }

        /** An HTTP/2 stream is a child of the socket's channel. */
        private static @Nullable String proxyProtocolClientOf(@Nullable Channel channel) {
            if (channel == null) {
                return null;
            }
            return channel.hasAttr(PROXY_PROTOCOL_CLIENT)
                    ? textOf(channel.attr(PROXY_PROTOCOL_CLIENT).get())
                    : proxyProtocolClientOf(channel.parent());
        }
    }

    private static final class Jetty {
        /** Jetty has a package for each version of the servlet API. If the method is gone, the request fails. */
        private static final ClassValue<Optional<Method>> CORE_REQUEST = new ClassValue<>() {
            @Override
            protected Optional<Method> computeValue(Class<?> type) {
                return type.getName().matches("org\\.eclipse\\.jetty\\.ee\\d+\\.servlet\\..*")
                        ? Optional.of(ClassUtils.getMethod(type, "getRequest"))
                        : Optional.empty();
            }
        };

        static @Nullable Object coreRequestOf(Object servletRequest) {
            return CORE_REQUEST
                    .get(servletRequest.getClass())
                    .map(getter -> ReflectionUtils.invokeMethod(getter, servletRequest))
                    .orElse(null);
        }

        static @Nullable Origin originOf(@Nullable Object request, String header) {
            if (!(request instanceof Request jetty)) {
                return null;
            }
            EndPoint shown = jetty.getConnectionMetaData().getConnection().getEndPoint();
            EndPoint socket = shown;
            while (socket instanceof EndPoint.Wrapper wrapper) {
                socket = wrapper.unwrap();
            }
            // Only the PROXY protocol makes the two differ.
            SocketAddress peer = socket.getRemoteSocketAddress();
            SocketAddress proxyProtocolClient = shown.getRemoteSocketAddress();
            return new Origin(
                    textOf(peer),
                    String.join(",", jetty.getHeaders().getValuesList(header)),
                    null,
                    Objects.equals(peer, proxyProtocolClient) ? null : textOf(proxyProtocolClient));
        }
    }
}
