package dev.resilience.internal.feign;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.resilience.internal.httpclient.AdaptedRequest;
import feign.Client;
import feign.Request;
import java.net.URI;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What differs between the HTTP libraries under Feign. This base class handles an unknown library, which only an
 * interrupt, its read timeout and closing its body can stop.
 */
class Transport {
    final Client client;

    Transport(Client client) {
        this.client = client;
    }

    static Transport of(Client client) {
        return switch (client.getClass().getName()) {
            case "feign.hc5.ApacheHttp5Client" -> ApacheTransport.around(client);
            case "feign.http2client.Http2Client" ->
                new Transport(client) {
                    @Override
                    Predicate<URI> redirectsFollowed(URI from) {
                        return Transport::isHttp;
                    }
                };
            default -> UrlConnectionTransport.around(client);
        };
    }

    static boolean isHttp(URI location) {
        return "http".equalsIgnoreCase(location.getScheme()) || "https".equalsIgnoreCase(location.getScheme());
    }

    /**
     * The client for one request. If that request can be stopped, the client passes the action that stops it to {@code
     * onStoppable}.
     */
    Client stoppable(Consumer<Runnable> onStoppable) {
        return client;
    }

    /** The connect timeout stays, because Feign builds and keeps a JDK client for each value of it. */
    Request.Options limitWaits(Request.Options options, int millis) {
        return options(
                options.connectTimeoutMillis(),
                AdaptedRequest.shorter(options.readTimeoutMillis(), millis),
                options.isFollowRedirects());
    }

    static Request.Options options(int connectMillis, int readMillis, boolean followRedirects) {
        return new Request.Options(connectMillis, MILLISECONDS, readMillis, MILLISECONDS, followRedirects);
    }

    /** The redirects that the library follows, or null if it is not known to obey the option that forbids them. */
    @Nullable
    Predicate<URI> redirectsFollowed(URI from) {
        return null;
    }
}
