package dev.resilience.internal.httpclient;

import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.support.PrivateField;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.Predicate;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.eclipse.jetty.client.Request;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.core.NativeDetector;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.ClientHttpRequest;
import reactor.netty.http.client.HttpClientRequest;

/**
 * Keeps our headers from the hosts outside {@code propagate-to} that a request is redirected to. Every client library
 * would copy them. Where a library has a hook for each hop, it still follows redirects by its own rules. The JDK's two
 * clients have none, so they are stopped from following, and {@link RedirectedRequest} does it for them.
 */
final class Redirects {
    private static final String HTTP = "org.springframework.http.client.";
    private static final boolean HAS_REACTOR = Libraries.isPresent("reactor.netty.http.client.HttpClient");
    private static final boolean HAS_JETTY = Libraries.isPresent("org.eclipse.jetty.client.Request");

    /** What is done for one library. It leaves the requests of other libraries alone. */
    private interface Library {
        /** Returns which locations are to be followed for the library, or null if that is not needed. */
        @Nullable
        Predicate<URI> confine(ClientHttpRequest request, OutgoingHeaders ours);
    }

    private final List<Library> libraries = new ArrayList<>();

    Redirects(ClientFields fields) {
        libraries.add((request, ours) -> takeOver(fields.connectionOf(request)));
        if (Libraries.isPresent("java.net.http.HttpClient")) {
            libraries.add(new Jdk());
        }
        if (Libraries.isPresent(ClientFields.APACHE_CLIENT) && !NativeDetector.inNativeImage()) {
            libraries.add(new Apache());
        }
        if (HAS_REACTOR) {
            libraries.add(new Reactor());
        }
        if (HAS_JETTY) {
            libraries.add(new Jetty());
        }
    }

    /** Prepares a blocking request. Returns which locations the caller must follow itself, or null for none. */
    @Nullable
    Predicate<URI> confine(ClientHttpRequest request, OutgoingHeaders ours) {
        for (Library library : libraries) {
            Predicate<URI> followed = library.confine(request, ours);
            if (followed != null) {
                return followed;
            }
        }
        return null;
    }

    /** Prepares a WebClient's request, given its library's own object and the headers that are about to be sent. */
    static void confine(Object nativeRequest, HttpHeaders headers, OutgoingHeaders ours) {
        if (HAS_REACTOR) {
            Reactor.confineHop(nativeRequest, headers, ours);
        }
        if (HAS_JETTY) {
            Jetty.eraseOnceSent(nativeRequest);
        }
    }

    private static <T> PrivateField<T> field(String owner, String name, Class<T> type, String library) {
        return PrivateField.optional(
                HTTP + owner,
                name,
                type,
                library + " sends our deadline and priority to any host that it is redirected to");
    }

    private static @Nullable Predicate<URI> takeOver(@Nullable HttpURLConnection connection) {
        if (connection == null || !connection.getInstanceFollowRedirects()) {
            return null;
        }
        connection.setInstanceFollowRedirects(false);
        String scheme = connection.getURL().getProtocol();
        return location -> scheme.equalsIgnoreCase(location.getScheme());
    }

    private static final class Jdk implements Library {
        private final PrivateField<HttpClient> client =
                field("JdkClientHttpRequest", "httpClient", HttpClient.class, "the JDK's client");

        /** A client cannot be changed, so each has a copy that follows no redirect, and is collected after it. */
        private final Map<HttpClient, HttpClient> copies = new WeakHashMap<>();

        @Override
        public @Nullable Predicate<URI> confine(ClientHttpRequest request, OutgoingHeaders ours) {
            HttpClient given = client.read(request);
            // A copy of the application's own subclass would lose what that adds.
            if (given == null
                    || given.followRedirects() == HttpClient.Redirect.NEVER
                    || !given.getClass().getModule().equals(HttpClient.class.getModule())) {
                return null;
            }
            client.write(request, copyOf(given));
            boolean plainAllowed = given.followRedirects() == HttpClient.Redirect.ALWAYS
                    || "http".equalsIgnoreCase(request.getURI().getScheme());
            return location -> "https".equalsIgnoreCase(location.getScheme())
                    || (plainAllowed && "http".equalsIgnoreCase(location.getScheme()));
        }

        private synchronized HttpClient copyOf(HttpClient given) {
            return copies.computeIfAbsent(given, original -> {
                HttpClient.Builder copy = HttpClient.newBuilder()
                        .version(original.version())
                        .sslContext(original.sslContext())
                        .sslParameters(original.sslParameters());
                original.authenticator().ifPresent(copy::authenticator);
                original.connectTimeout().ifPresent(copy::connectTimeout);
                original.cookieHandler().ifPresent(copy::cookieHandler);
                original.executor().ifPresent(copy::executor);
                original.proxy().ifPresent(copy::proxy);
                return copy.build();
            });
        }
    }

    /** Apache's client stores each hop's request in its context just before it sends it. */
    private static final class Apache implements Library {
        private final PrivateField<HttpContext> context =
                field("HttpComponentsClientHttpRequest", "httpContext", HttpContext.class, "Apache HttpClient");

        @Override
        public @Nullable Predicate<URI> confine(ClientHttpRequest request, OutgoingHeaders ours) {
            HttpContext given = context.read(request);
            if (given != null) {
                ProxyFactory proxy = new ProxyFactory();
                proxy.setTarget(HttpClientContext.castOrCreate(given));
                proxy.setProxyTargetClass(true);
                proxy.addAdvice((MethodInterceptor) invocation -> {
                    for (Object argument : invocation.getArguments()) {
                        if (argument instanceof HttpRequest hop && !covers(hop, ours)) {
                            OutgoingHeaders.NAMES.forEach(hop::removeHeaders);
                        }
                    }
                    return invocation.proceed();
                });
                context.write(request, (HttpContext) proxy.getProxy());
            }
            return null;
        }

        private static boolean covers(HttpRequest hop, OutgoingHeaders ours) {
            try {
                return ours.covers(hop.getUri());
            } catch (URISyntaxException malformed) {
                return false;
            }
        }
    }

    /** Reactor Netty has Spring write the headers again for each hop. */
    private static final class Reactor implements Library {
        private final PrivateField<reactor.netty.http.client.HttpClient> client = field(
                "ReactorClientHttpRequest", "httpClient", reactor.netty.http.client.HttpClient.class, "Reactor Netty");

        @Override
        public @Nullable Predicate<URI> confine(ClientHttpRequest request, OutgoingHeaders ours) {
            var given = client.read(request);
            if (given != null) {
                HttpHeaders headers = request.getHeaders(); // Once it is executed, it gives a read-only view.
                client.write(request, given.doOnRequest((hop, connection) -> confineHop(hop, headers, ours)));
            }
            return null;
        }

        /** The first hop is not judged, since a load balancer may have replaced the name that is listed. */
        static void confineHop(Object nativeRequest, HttpHeaders headers, OutgoingHeaders ours) {
            if (nativeRequest instanceof HttpClientRequest hop
                    && hop.redirectedFrom().length > 0
                    && !ours.covers(hop.resourceUrl())) {
                OutgoingHeaders.erase(headers);
            }
        }
    }

    /** Jetty copies a request that it has sent, and tells it nothing of the new location. So no later hop has our headers. */
    private static final class Jetty implements Library {
        private final PrivateField<Request> request =
                field("JettyClientHttpRequest", "request", Request.class, "Jetty's client");

        @Override
        public @Nullable Predicate<URI> confine(ClientHttpRequest springs, OutgoingHeaders ours) {
            eraseOnceSent(request.read(springs));
            return null;
        }

        static void eraseOnceSent(@Nullable Object nativeRequest) {
            if (nativeRequest instanceof Request jetty) {
                jetty.onRequestCommit(sent -> sent.headers(headers -> OutgoingHeaders.NAMES.forEach(headers::remove)));
            }
        }
    }
}
