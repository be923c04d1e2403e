package dev.resilience.internal.httpclient;

import static dev.resilience.internal.httpclient.AdaptedRequest.NO_REDIRECTS;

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
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.ClientHttpRequest;
import reactor.netty.http.client.HttpClientRequest;

/**
 * Keeps a redirect from taking our headers (the deadline and the priority) to a host outside {@code propagate-to}.
 * Every client library would copy them. Where a library has a hook, it still follows redirects by its own rules. The
 * JDK's two clients have none, so they are stopped from following, and {@link RedirectedRequest} does it for them. A
 * client that is not known here is not given the headers at all.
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

    /** The handling of one client library. */
    private interface Library {
        /**
         * Returns the redirects that the starter must follow in place of the library, or {@link
         * AdaptedRequest#NO_REDIRECTS} if the library follows none or drops our headers. Returns null if the request
         * belongs to another library, or its headers cannot be restricted.
         */
        @Nullable
        Predicate<URI> restrictHeaders(ClientHttpRequest request, HttpHeaders headers, OutgoingHeaders outgoing);
    }

    private final ClientFields fields;
    private final List<Library> libraries = new ArrayList<>();

    /** @param apache null without Apache's client, and in a native image */
    Redirects(ClientFields fields, @Nullable ApacheContexts apache) {
        this.fields = fields;
        libraries.add((request, headers, outgoing) -> request instanceof AdaptedRequest adapted
                ? adapted.takeOverRedirects()
                : takeOver(fields.connectionOf(request)));
        if (HAS_JDK) {
            libraries.add(new Jdk());
        }
        if (apache != null) {
            libraries.add(new Apache(apache));
        } else if (HAS_APACHE) {
            libraries.add((request, headers, outgoing) ->
                    Apache.sendOnce(fields.apacheRequestOf(request), headers) ? NO_REDIRECTS : null);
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
    Predicate<URI> restrictHeaders(ClientHttpRequest request, OutgoingHeaders outgoing) {
        if (outgoing.coversEveryHost()) {
            return null;
        }
        ClientHttpRequest innermost = fields.unwrap(request);
        for (Library library : libraries) {
            Predicate<URI> followed = library.restrictHeaders(innermost, request.getHeaders(), outgoing);
            if (followed != null) {
                return followed.equals(NO_REDIRECTS) ? null : followed;
            }
        }
        if (innermost instanceof AdaptedRequest adapted) {
            outgoing.removeAndWarn(
                    request.getHeaders(), adapted.client(), "Use the default client, Apache's or the JDK's.");
        } else {
            outgoing.removeAndWarn(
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
        if (connection == null) {
            return null;
        }
        if (!connection.getInstanceFollowRedirects()) {
            return NO_REDIRECTS;
        }
        connection.setInstanceFollowRedirects(false);
        String scheme = connection.getURL().getProtocol();
        return location -> scheme.equalsIgnoreCase(location.getScheme());
    }

    private static final class Jdk implements Library {
        private final PrivateField<HttpClient> client =
                field("JdkClientHttpRequest", "httpClient", HttpClient.class, "the JDK's client");

        /**
         * A client cannot be changed, so each has a copy that follows no redirect, and is garbage-collected after the
         * original.
         */
        private final Map<HttpClient, HttpClient> copies = new WeakHashMap<>();

        @Override
        public @Nullable Predicate<URI> restrictHeaders(
                ClientHttpRequest request, HttpHeaders headers, OutgoingHeaders outgoing) {
            HttpClient given = client.read(request);
            if (given != null && given.followRedirects() == HttpClient.Redirect.NEVER) {
                return NO_REDIRECTS;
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
        private final ApacheContexts contexts;

        Apache(ApacheContexts contexts) {
            this.contexts = contexts;
        }

        @Override
        public @Nullable Predicate<URI> restrictHeaders(
                ClientHttpRequest request, HttpHeaders headers, OutgoingHeaders outgoing) {
            boolean isApache = contexts.beforeEachHop(request, hop -> {
                if (!covers(hop, outgoing)) {
                    OutgoingHeaders.NAMES.forEach(hop::removeHeaders);
                }
            });
            return isApache ? NO_REDIRECTS : null;
        }

        /**
         * Sends our headers to the first host only, for cases in which the context cannot be reached. Apache sends a
         * copy of the request, and copies the original again for a redirect. So each header removes itself from the
         * original when it is first read. Returns false for another library's request.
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

        private static boolean covers(HttpRequest hop, OutgoingHeaders outgoing) {
            try {
                return outgoing.covers(hop.getUri());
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
        public @Nullable Predicate<URI> restrictHeaders(
                ClientHttpRequest request, HttpHeaders headers, OutgoingHeaders outgoing) {
            var given = client.read(request);
            if (given != null) {
                HttpHeaders written = request.getHeaders(); // Once it is executed, it gives a read-only view.
                client.write(request, given.doOnRequest((hop, connection) -> restrictHop(hop, written, outgoing)));
            }
            return given == null ? null : NO_REDIRECTS;
        }

        /**
         * The first hop is not checked, because a load balancer may have replaced the name that is listed. Returns
         * false for another library's request.
         */
        static boolean restrictHop(Object nativeRequest, HttpHeaders headers, OutgoingHeaders outgoing) {
            if (nativeRequest instanceof HttpClientRequest hop
                    && hop.redirectedFrom().length > 0
                    && !outgoing.covers(hop.resourceUrl())) {
                OutgoingHeaders.erase(headers);
            }
            return nativeRequest instanceof HttpClientRequest;
        }
    }

    /**
     * Jetty copies a request that it has sent, and gives no hook for the new location. So no later hop has our headers.
     */
    static final class Jetty implements Library {
        private final PrivateField<Request> request =
                field("JettyClientHttpRequest", "request", Request.class, "Jetty's client");

        @Override
        public @Nullable Predicate<URI> restrictHeaders(
                ClientHttpRequest springRequest, HttpHeaders headers, OutgoingHeaders outgoing) {
            return sendOnce(request.read(springRequest)) ? NO_REDIRECTS : null;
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
