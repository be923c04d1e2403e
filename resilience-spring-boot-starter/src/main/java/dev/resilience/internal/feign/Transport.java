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
 * What differs between the HTTP libraries under Feign. This class serves for an unknown one, which only an interrupt, its
 * read timeout and closing its body can stop.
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

    /** The client for one request. It passes on the means to stop that request, if there are any. */
    Client stoppable(Consumer<Runnable> means) {
        return client;
    }

    /** The connect timeout stays, because Feign builds and keeps a JDK client for each value of it. */
    Request.Options limitWaits(Request.Options options, int millis) {
        return new Request.Options(
                options.connectTimeoutMillis(),
                MILLISECONDS,
                AdaptedRequest.shorter(options.readTimeoutMillis(), millis),
                MILLISECONDS,
                options.isFollowRedirects());
    }

    /** The redirects that the library follows, or null if it is not known to obey the option that forbids them. */
    @Nullable
    Predicate<URI> redirectsFollowed(URI from) {
        return null;
    }
}
