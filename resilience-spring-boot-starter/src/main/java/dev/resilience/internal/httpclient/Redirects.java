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
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.message.BasicHeader;
import org.eclipse.jetty.client.Request;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NativeDetector;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.ClientHttpRequest;
import reactor.netty.http.client.HttpClientRequest;

/**
 * Keeps our headers from the hosts outside {@code propagate-to} that a request is redirected to. Every client library
 * would copy them. Where a library has a hook, it still follows redirects by its own rules. The JDK's two clients have
 * none, so they are stopped from following, and {@link RedirectedRequest} does it for them. A client that is not known
 * here is not given the headers at all.
 *
 * <p>Apache's client and Reactor Netty send the headers to each listed host on the way. Jetty's client, WebClient on
 * Jetty's or Apache's connector, and Apache's client in a native image send them to no host after a redirect. The JDK's
 * client is copied, with its own connections, to stop it from following. With {@code propagate-to: "*"}, every client
 * sends the headers.
 */
final class Redirects {
    private static final String HTTP = "org.springframework.http.client.";
    static final boolean HAS_REACTOR = Libraries.isPresent("reactor.netty.http.client.HttpClient");
    static final boolean HAS_JETTY = Libraries.isPresent("org.eclipse.jetty.client.Request");
    static final boolean HAS_APACHE = Libraries.isPresent(ClientFields.APACHE_CLIENT);
    static final boolean HAS_JDK = Libraries.isPresent("java.net.http.HttpClient");

    /** The library follows no redirect, or does so without our headers. */
    private static final Predicate<URI> NONE = AdaptedRequest.NO_REDIRECTS;

    /** What is done for one library. */
    private interface Library {
        /** Returns which locations are to be followed for the library, or null if it cannot confine this request. */
        @Nullable
        Predicate<URI> confine(ClientHttpRequest request, HttpHeaders headers, OutgoingHeaders ours);
    }

    private final ClientFields fields;
    private final List<Library> libraries = new ArrayList<>();

    Redirects(ClientFields fields) {
        this.fields = fields;
        libraries.add((request, headers, ours) -> request instanceof AdaptedRequest adapted
                ? adapted.takeOverRedirects()
                : takeOver(fields.connectionOf(request)));
        if (HAS_JDK) {
            libraries.add(new Jdk());
        }
        if (HAS_APACHE) {
            // A native image cannot make the proxy.
            libraries.add(
                    NativeDetector.inNativeImage()
                            ? (request, headers, ours) ->
                                    Apache.sendOnce(fields.apacheRequestOf(request), headers) ? NONE : null
                            : new Apache());
        }
        if (HAS_REACTOR) {
            libraries.add(new Reactor());
        }
        if (HAS_JETTY) {
            libraries.add(new Jetty());
        }
    }

    /** Prepares a request that has our headers. Returns which locations the caller must follow, or null for none. */
    @Nullable
    Predicate<URI> confine(ClientHttpRequest request, OutgoingHeaders ours) {
        if (ours.coversEveryHost()) {
            return null;
        }
        ClientHttpRequest innermost = fields.unwrap(request);
        for (Library library : libraries) {
            Predicate<URI> followed = library.confine(innermost, request.getHeaders(), ours);
            if (followed != null) {
                return followed.equals(NONE) ? null : followed;
            }
        }
        if (innermost instanceof AdaptedRequest adapted) {
            ours.withhold(request.getHeaders(), adapted.client(), "Use the default client, Apache's or the JDK's.");
        } else {
            ours.withhold(
                    request.getHeaders(),
                    innermost,
                    "Use one of Spring's request factories, and let a wrapper of its requests extend HttpRequestWrapper.");
        }
        return null;
    }

    static <T> PrivateField<T> field(String owner, String name, Class<T> type, String library) {
        return PrivateField.optional(HTTP + owner, name, type, library + " does not send our deadline and priority");
    }

    private static @Nullable Predicate<URI> takeOver(@Nullable HttpURLConnection connection) {
        if (connection == null || !connection.getInstanceFollowRedirects()) {
            return connection == null ? null : NONE;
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
        public @Nullable Predicate<URI> confine(ClientHttpRequest request, HttpHeaders headers, OutgoingHeaders ours) {
            HttpClient given = client.read(request);
            if (given != null && given.followRedirects() == HttpClient.Redirect.NEVER) {
                return NONE;
            }
            // A copy of the application's own subclass would lose what that adds.
            if (given == null || !given.getClass().getModule().equals(HttpClient.class.getModule())) {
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
    static final class Apache implements Library {
        private final ApacheContexts contexts = new ApacheContexts();

        @Override
        public @Nullable Predicate<URI> confine(ClientHttpRequest request, HttpHeaders headers, OutgoingHeaders ours) {
            boolean apaches = contexts.beforeEachHop(request, hop -> {
                if (!covers(hop, ours)) {
                    OutgoingHeaders.NAMES.forEach(hop::removeHeaders);
                }
            });
            return apaches ? NONE : null;
        }

        /**
         * For where the context is out of reach. Apache sends a copy of the request, and copies the original again for a
         * redirect. So our headers leave the original as they are written. Returns false for another library's request.
         */
        static boolean sendOnce(@Nullable Object nativeRequest, HttpHeaders headers) {
            if (!(nativeRequest instanceof HttpRequest original)) {
                return false;
            }
            for (String name : OutgoingHeaders.NAMES) {
                String value = headers.getFirst(name);
                if (value != null) {
                    original.setHeader(new BasicHeader(name, value) {
                        private static final long serialVersionUID = 1;

                        @Override
                        public String getValue() {
                            original.removeHeaders(name);
                            return value;
                        }
                    });
                }
            }
            OutgoingHeaders.erase(headers);
            return true;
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
    static final class Reactor implements Library {
        private final PrivateField<reactor.netty.http.client.HttpClient> client = field(
                "ReactorClientHttpRequest", "httpClient", reactor.netty.http.client.HttpClient.class, "Reactor Netty");

        @Override
        public @Nullable Predicate<URI> confine(ClientHttpRequest request, HttpHeaders headers, OutgoingHeaders ours) {
            var given = client.read(request);
            if (given != null) {
                HttpHeaders written = request.getHeaders(); // Once it is executed, it gives a read-only view.
                client.write(request, given.doOnRequest((hop, connection) -> confineHop(hop, written, ours)));
            }
            return given == null ? null : NONE;
        }

        /**
         * The first hop is not judged, since a load balancer may have replaced the name that is listed. Returns false for
         * another library's request.
         */
        static boolean confineHop(Object nativeRequest, HttpHeaders headers, OutgoingHeaders ours) {
            if (nativeRequest instanceof HttpClientRequest hop
                    && hop.redirectedFrom().length > 0
                    && !ours.covers(hop.resourceUrl())) {
                OutgoingHeaders.erase(headers);
            }
            return nativeRequest instanceof HttpClientRequest;
        }
    }

    /** Jetty copies a request that it has sent, and tells it nothing of the new location. So no later hop has our headers. */
    static final class Jetty implements Library {
        private final PrivateField<Request> request =
                field("JettyClientHttpRequest", "request", Request.class, "Jetty's client");

        @Override
        public @Nullable Predicate<URI> confine(ClientHttpRequest springs, HttpHeaders headers, OutgoingHeaders ours) {
            return sendOnce(request.read(springs)) ? NONE : null;
        }

        /** Returns false for another library's request. */
        static boolean sendOnce(@Nullable Object nativeRequest) {
            if (nativeRequest instanceof Request jetty) {
                jetty.onRequestCommit(sent -> sent.headers(headers -> OutgoingHeaders.NAMES.forEach(headers::remove)));
            }
            return nativeRequest instanceof Request;
        }
    }
}
