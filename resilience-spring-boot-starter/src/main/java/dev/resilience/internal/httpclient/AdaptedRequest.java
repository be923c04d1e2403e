package dev.resilience.internal.httpclient;

import java.net.URI;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.ClientHttpRequest;

/** The request of a client that is not Spring's, such as Feign, with what {@link BlockingRequests} needs of it. */
public interface AdaptedRequest extends ClientHttpRequest {
    /** The redirects to follow for a request that needs none followed. It is compared by identity. */
    @SuppressWarnings("UnnecessaryLambda")
    Predicate<URI> NO_REDIRECTS = location -> false;

    /** The shorter of a client's timeout, in which zero means none, and the time left. */
    static int shorter(int timeout, int left) {
        return timeout == 0 ? left : Math.min(timeout, left);
    }

    /** The client that sends the request. Warnings name its class. */
    Object client();

    /** Shortens the timeouts of those waits that {@link #stop} cannot end. */
    void limitWaits(int millis);

    /** Ends the exchange from another thread, and may block. Returns false if the client cannot do that. */
    boolean stop();

    /**
     * Stops the client from following redirects, and returns a test for those that it would have followed. Null if it
     * cannot be stopped.
     */
    @Nullable
    Predicate<URI> takeOverRedirects();
}
