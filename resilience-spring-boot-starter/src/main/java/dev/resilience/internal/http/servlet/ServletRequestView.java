package dev.resilience.internal.http.servlet;

import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.internal.http.Origin;
import dev.resilience.internal.http.ProblemResponses;
import dev.resilience.internal.http.RequestState;
import dev.resilience.internal.http.server.Origins;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpRequest;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.ServletServerHttpRequest;
import org.springframework.util.LinkedCaseInsensitiveMap;
import org.springframework.web.util.UriUtils;
import org.springframework.web.util.WebUtils;

/** A servlet request as guards see it. The container recycles requests, so other threads read a copy. */
final class ServletRequestView extends RequestState {
    private static final String PATTERN = "org.springframework.web.servlet.HandlerMapping.bestMatchingPattern";

    private static final String HANDLED = "org.springframework.web.servlet.DispatcherServlet.EXCEPTION";

    private record Copy(@Nullable String route, Map<String, String> headers) {}

    private final HttpServletRequest request;
    private volatile @Nullable Copy copy;

    // It need not be volatile: a thread only compares it with itself, and only that thread can have written such a
    // value.
    private @Nullable Thread thread;
    private @Nullable GuardedResponse dispatching;

    private final HttpServletResponse response;

    /** Whether the rest of the chain has returned from the first dispatch with no exception. */
    boolean returned;

    /** Whether the first dispatch is under way, and has not yet reached the filter after authentication. */
    boolean awaitsCaller;

    boolean forOtherServlet;

    /**
     * Whether anyone has asked for the response's stream or writer. It need not be volatile, because the container
     * synchronizes a request's threads.
     */
    boolean bodyOpened;

    /** The problem that the container has been asked to show on the application's error page. */
    ProblemResponses.@Nullable Problem errorPageProblem;

    /** Set while the first dispatch is in a DispatcherServlet that has the application's interceptors. */
    @Nullable
    InterceptedRequest intercepted;

    ServletRequestView(HttpServletRequest request, HttpServletResponse response) {
        this.request = request;
        this.response = response;
    }

    static @Nullable ServletRequestView of(HttpServletRequest request) {
        return request.getAttribute(ATTRIBUTE) instanceof ServletRequestView view ? view : null;
    }

    boolean differsFrom(HttpServletRequest later) {
        return !request.getMethod().equals(later.getMethod())
                || !request.getRequestURI().equals(later.getRequestURI());
    }

    /** Sets the response that this thread is writing, or null when the dispatch ends. */
    void dispatch(@Nullable GuardedResponse response) {
        dispatching = response;
        thread = response == null ? null : Thread.currentThread();
    }

    @Nullable
    InterceptedRequest interceptedOnThisThread() {
        return Thread.currentThread().equals(thread) ? intercepted : null;
    }

    @Override
    protected boolean awaitsInterceptors() {
        InterceptedRequest own = interceptedOnThisThread();
        return own != null && own.isInInterceptors();
    }

    @Override
    protected void refreshCaller() {
        InterceptedRequest own = interceptedOnThisThread();
        if (own != null) {
            own.refresh();
        }
    }

    /** The principal that a filter's wrapper shows, or else the container's, which Spring Security's wrapper hides. */
    @Nullable
    Principal principal(HttpServletRequest wrapped) {
        Principal shown = wrapped.getUserPrincipal();
        return shown != null ? shown : Origins.Servlets.unwrap(request).getUserPrincipal();
    }

    /** The exception that Spring MVC has turned into the reply, if any. */
    @Nullable
    Throwable handledError() {
        return request.getAttribute(HANDLED) instanceof Throwable error ? error : null;
    }

    private @Nullable Copy copyIfOnOtherThread() {
        return Thread.currentThread().equals(thread) ? null : copy;
    }

    @Override
    protected Origin origin(String header) {
        return Objects.requireNonNull(Origins.of(request, header));
    }

    @Override
    protected PathContainer routedPath() {
        String decoded = request.getServletPath() + Objects.toString(request.getPathInfo(), "");
        return PathContainer.parsePath(UriUtils.encodePath(decoded, StandardCharsets.UTF_8));
    }

    @Override
    protected boolean isForOtherServlet() {
        return forOtherServlet;
    }

    @Override
    protected @Nullable String cookie(String name) {
        Cookie cookie = WebUtils.getCookie(request, name);
        return cookie == null ? null : cookie.getValue();
    }

    @Override
    protected HttpRequest httpRequest() {
        return new ServletServerHttpRequest(request);
    }

    @Override
    protected int status() {
        return response.getStatus();
    }

    @Override
    protected boolean continuesAsync() {
        return request.isAsyncStarted();
    }

    /**
     * Ends the deadline. If it has passed already, the reply is still sent, so the interrupt is held back from now on.
     */
    void endDeadlineOnCommit() {
        DeadlineScope deadline = deadline();
        if (deadline != null) {
            endDeadline();
            if (deadline.inForce() != null) {
                Interrupter.hold();
            }
        }
    }

    @Override
    protected @Nullable String handlerPattern() {
        Copy known = copyIfOnOtherThread();
        return known != null ? known.route : request.getAttribute(PATTERN) instanceof String pattern ? pattern : null;
    }

    @Override
    public @Nullable String header(String name) {
        Copy known = copyIfOnOtherThread();
        return known != null ? known.headers.get(name) : request.getHeader(name);
    }

    @Override
    public void share() {
        refreshCaller();
        Copy known = copy;
        if (Thread.currentThread().equals(thread) && (known == null || known.route == null)) {
            Map<String, String> headers = new LinkedCaseInsensitiveMap<>();
            request.getHeaderNames().asIterator().forEachRemaining(name -> headers.put(name, request.getHeader(name)));
            copy = new Copy(handlerPattern(), headers);
        }
    }

    /**
     * Another thread must not touch the response. The features that it degraded are added when the response is written.
     */
    @Override
    protected void announce(Set<String> features) {
        GuardedResponse response = dispatching;
        if (response != null && Thread.currentThread().equals(thread)) {
            response.writeHeaders();
        }
    }
}
