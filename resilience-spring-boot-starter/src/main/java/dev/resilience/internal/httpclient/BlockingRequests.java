package dev.resilience.internal.httpclient;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import java.net.URI;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NativeDetector;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;

/** Gives a blocking request the current call's deadline and headers, throttles it, and reports its failure. */
public final class BlockingRequests {
    private final ClientFields fields;
    private final Redirects redirects;
    private final Supplier<OutgoingHeaders> propagation;
    private final Supplier<PeerThrottle> throttle;

    /** Null without Apache's client, and in a native image, which cannot create the proxy. */
    private final @Nullable ApacheContexts apache =
            Redirects.HAS_APACHE && !NativeDetector.inNativeImage() ? new ApacheContexts() : null;

    BlockingRequests(ClientFields fields, Supplier<OutgoingHeaders> propagation, Supplier<PeerThrottle> throttle) {
        this.fields = fields;
        this.redirects = new Redirects(fields, apache);
        this.propagation = propagation;
        this.throttle = throttle;
    }

    /** Whether {@link #decorate} would do anything on this thread. A call with no target only carries context. */
    public static boolean areNeeded() {
        Call call = CurrentCall.get();
        return call != null
                && (call.target() != null
                        || call.deadline() != null
                        || call.priority() != null
                        || call.isUnderBreaker());
    }

    /**
     * Returns the request to execute in place of the given one.
     *
     * @param factory creates the requests that follow redirects
     * @param service the address before load balancing, which {@code propagate-to} may list in place of the request's
     */
    public ClientHttpRequest decorate(
            ClientHttpRequest request, ClientHttpRequestFactory factory, @Nullable URI service) {
        if (apache != null && areNeeded()) {
            apache.preventRetryIfShed(fields.unwrap(request), factory);
        }
        return ReportingRequest.around(throttled(withDeadline(request, factory, service, 0)));
    }

    private ClientHttpRequest throttled(ClientHttpRequest request) {
        Call call = CurrentCall.get();
        return call != null && PeerThrottle.appliesTo(call)
                ? new ThrottledRequest(request, call, throttle.get())
                : request;
    }

    private ClientHttpRequest withDeadline(
            ClientHttpRequest request, ClientHttpRequestFactory factory, @Nullable URI service, int redirected) {
        Call call = CurrentCall.get();
        if (call == null) {
            return request;
        }
        DeadlineScope deadline = call.deadline();
        OutgoingHeaders outgoing = propagation.get();
        boolean propagated = (deadline != null || call.priority() != null)
                && (outgoing.covers(request.getURI()) || (service != null && outgoing.covers(service)));
        if (propagated) {
            outgoing.write(call, request.getHeaders());
        }
        ClientHttpRequest timed = deadline == null ? request : new TimedRequest(request, deadline, fields);
        Predicate<URI> followed = propagated ? redirects.restrictHeaders(request, outgoing) : null;
        ClientHttpRequestFactory next = (uri, method) -> withDeadline(
                factory.createRequest(uri, method),
                factory,
                Objects.equals(uri.getRawAuthority(), request.getURI().getRawAuthority()) ? service : null,
                redirected + 1);
        return followed == null ? timed : new RedirectedRequest(timed, followed, next, redirected);
    }
}
