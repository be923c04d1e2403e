package dev.resilience.internal.httpclient;

import dev.resilience.internal.support.HeaderNames;
import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.support.PrivateField;
import java.net.http.HttpClient;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequestDecorator;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;

/**
 * The counterpart of {@link Redirects} for a WebClient. The JDK's connector gets our headers only if it follows no
 * redirect.
 */
final class WebClientRedirects {
    static final String BUILDER = "org.springframework.web.reactive.function.client.DefaultWebClientBuilder";
    private static final String JDK = "WebClient on the JDK's connector";

    /** Whether Spring picks the JDK's connector for a builder that has none. */
    private static final boolean JDK_BY_DEFAULT = !Redirects.HAS_REACTOR
            && !Redirects.HAS_JETTY
            && !(Redirects.HAS_APACHE && Libraries.isPresent("org.apache.hc.core5.reactive.ReactiveDataConsumer"));

    private final PrivateField<ClientHttpConnector> connector = PrivateField.optional(
            BUILDER, "connector", ClientHttpConnector.class, JDK + " does not send our deadline and priority");
    private final @Nullable PrivateField<HttpClient> jdkClient = Redirects.HAS_JDK
            ? Redirects.field("reactive.JdkClientHttpConnector", "httpClient", HttpClient.class, JDK)
            : null;

    /** Marks a request whose client follows no redirect. The JDK's own request has no reference to its client. */
    private static final class NeverRedirected extends ClientHttpRequestDecorator {
        NeverRedirected(ClientHttpRequest request) {
            super(request);
        }
    }

    /** Prepares a builder whose connector has been chosen. */
    WebClient.Builder inspect(WebClient.Builder builder) {
        if (jdkClient == null
                || !connector.exists()
                || !builder.getClass().getName().equals(BUILDER)) {
            return builder;
        }
        ClientHttpConnector given = connector.read(builder);
        ClientHttpConnector used = given == null && JDK_BY_DEFAULT ? new JdkClientHttpConnector() : given;
        HttpClient client = used == null ? null : jdkClient.read(used);
        if (used == null || client == null || client.followRedirects() != HttpClient.Redirect.NEVER) {
            return builder;
        }
        return builder.clientConnector(
                (method, uri, write) -> used.connect(method, uri, hop -> write.apply(new NeverRedirected(hop))));
    }

    /** Prepares a request that is about to be sent. It may be called twice. */
    static void restrictHeaders(ClientHttpRequest request, OutgoingHeaders outgoing) {
        HttpHeaders headers = request.getHeaders();
        if (outgoing.coversEveryHost()
                || (headers.getFirst(HeaderNames.TIMEOUT) == null && headers.getFirst(HeaderNames.PRIORITY) == null)) {
            return;
        }
        ClientHttpRequest hop = request;
        while (hop instanceof ClientHttpRequestDecorator decorator) {
            if (hop instanceof NeverRedirected) {
                return;
            }
            hop = decorator.getDelegate();
        }
        Object nativeRequest = hop.getNativeRequest();
        if (!(Redirects.HAS_REACTOR && Redirects.Reactor.restrictHop(nativeRequest, headers, outgoing))
                && !(Redirects.HAS_JETTY && Redirects.Jetty.sendOnce(nativeRequest))
                && !(Redirects.HAS_APACHE && Redirects.Apache.sendOnce(nativeRequest, headers))) {
            outgoing.removeAndWarn(
                    headers,
                    hop,
                    "Use Reactor Netty's, Jetty's or Apache's connector, or the JDK's with a client that follows no"
                            + " redirect (spring.http.clients.redirects: dont-follow, or"
                            + " spring.http.reactiveclient.redirects on Boot 3.5).");
        }
    }
}
