package dev.resilience.web.servlet;

import dev.resilience.core.internal.Request;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.LinkedCaseInsensitiveMap;

/** A servlet request as guards see it. The container recycles requests, so other threads read a copy. */
final class ServletRequestView extends Request {
    private static final String PATTERN = "org.springframework.web.servlet.HandlerMapping.bestMatchingPattern";

    private record Copy(@Nullable String ip, @Nullable String route, Map<String, String> headers) {}

    private final HttpServletRequest request;
    private volatile @Nullable Copy copy;
    private volatile @Nullable DegradedResponse dispatching;
    private volatile @Nullable Thread thread;

    ServletRequestView(HttpServletRequest request) {
        this.request = request;
    }

    /** The reply that this thread is writing, or null when the dispatch ends. */
    void dispatch(@Nullable DegradedResponse response) {
        dispatching = response;
        thread = response == null ? null : Thread.currentThread();
    }

    private @Nullable Copy elsewhere() {
        return Thread.currentThread().equals(thread) ? null : copy;
    }

    @Override
    public @Nullable String ip() {
        Copy known = elsewhere();
        return known != null ? known.ip : request.getRemoteAddr();
    }

    @Override
    public @Nullable String route() {
        Copy known = elsewhere();
        return known != null ? known.route : request.getAttribute(PATTERN) instanceof String pattern ? pattern : null;
    }

    @Override
    public @Nullable String header(String name) {
        Copy known = elsewhere();
        return known != null ? known.headers.get(name) : request.getHeader(name);
    }

    @Override
    public void share() {
        Copy known = copy;
        if (Thread.currentThread().equals(thread) && (known == null || known.route == null)) {
            Map<String, String> headers = new LinkedCaseInsensitiveMap<>();
            request.getHeaderNames().asIterator().forEachRemaining(name -> headers.put(name, request.getHeader(name)));
            copy = new Copy(ip(), route(), headers);
        }
    }

    /** Another thread must not touch the reply. Its news is picked up when the reply is written. */
    @Override
    protected void announce(Set<String> features) {
        DegradedResponse response = dispatching;
        if (response != null && Thread.currentThread().equals(thread)) {
            response.mark();
        }
    }
}
