package dev.resilience.internal.http.servlet;

import dev.resilience.core.spi.CurrentCall;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.PriorityOrdered;
import org.springframework.web.servlet.FrameworkServlet;
import org.springframework.web.servlet.HandlerAdapter;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.ModelAndViewDefiningException;
import org.springframework.web.servlet.handler.AbstractHandlerMapping;
import org.springframework.web.servlet.handler.MappedInterceptor;
import org.springframework.web.servlet.handler.WebRequestHandlerInterceptorAdapter;

/**
 * Hands a request to its {@link InterceptedRequest} between the last interceptor and the handler. An interceptor cannot
 * do this: it may not come last, may be missing from a handler mapping, and cannot wrap the handler.
 */
final class CallerHandlerAdapter implements HandlerAdapter, PriorityOrdered, CallerFilter.Interceptors {
    private final ApplicationContext root;
    private final Dispatchers dispatchers;

    // Both maps have one entry for each servlet.
    private final Map<String, Boolean> intercepting = new ConcurrentHashMap<>();
    private final Map<ApplicationContext, List<HandlerAdapter>> adapters = new ConcurrentHashMap<>();

    CallerHandlerAdapter(ApplicationContext root) {
        this.root = root;
        dispatchers = new Dispatchers(root.getClassLoader());
    }

    @Override
    public boolean appliesTo(HttpServletRequest request) {
        String servlet = Dispatchers.servletOf(request);
        Boolean known = intercepting.get(servlet);
        if (known == null) {
            known = dispatchers.isDispatcherRequest(request) && hasOwnInterceptors(contextOf(request, servlet));
            intercepting.put(servlet, known);
        }
        return known;
    }

    private ApplicationContext contextOf(HttpServletRequest request, String servlet) {
        Object own = request.getServletContext().getAttribute(FrameworkServlet.SERVLET_CONTEXT_PREFIX + servlet);
        return own instanceof ApplicationContext context ? context : root;
    }

    /**
     * If all interceptors are Spring's own, no login happens after the filters, and one call of the resolver is enough.
     */
    private static boolean hasOwnInterceptors(ApplicationContext context) {
        return DispatcherBeans.ordered(context, HandlerMapping.class)
                .anyMatch(mapping -> !isFromSpring(mapping)
                        || !(mapping instanceof AbstractHandlerMapping standard)
                        || Stream.ofNullable(standard.getAdaptedInterceptors())
                                .flatMap(Stream::of)
                                .map(each -> each instanceof MappedInterceptor mapped ? mapped.getInterceptor() : each)
                                .anyMatch(each ->
                                        !isFromSpring(each) || each instanceof WebRequestHandlerInterceptorAdapter));
    }

    private static boolean isFromSpring(Object bean) {
        String type = bean.getClass().getName();
        return type.startsWith("org.springframework.web.") || type.startsWith("org.springframework.boot.");
    }

    private static @Nullable InterceptedRequest current() {
        return CurrentCall.request() instanceof ServletRequestView view ? view.interceptedOnThisThread() : null;
    }

    @Override
    public boolean supports(Object handler) {
        return current() != null;
    }

    @Override
    public @Nullable ModelAndView handle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws Exception {
        HandlerAdapter adapter = adapterFor(request, handler);
        AtomicReference<@Nullable ModelAndView> result = new AtomicReference<>();
        if (!Objects.requireNonNull(current())
                .handle(request, response, () -> result.set(adapter.handle(request, response, handler)))) {
            throw new Refused();
        }
        return result.get();
    }

    /** The adapter that the servlet would have chosen without this one. */
    private HandlerAdapter adapterFor(HttpServletRequest request, Object handler) throws ServletException {
        ApplicationContext context = DispatcherBeans.contextOf(request, root);
        for (HandlerAdapter adapter : adapters.computeIfAbsent(context, CallerHandlerAdapter::others)) {
            if (adapter.supports(handler)) {
                return adapter;
            }
        }
        throw new ServletException("No HandlerAdapter supports " + handler);
    }

    private static List<HandlerAdapter> others(ApplicationContext context) {
        return DispatcherBeans.ordered(context, HandlerAdapter.class)
                .filter(adapter -> !(adapter instanceof CallerHandlerAdapter))
                .toList();
    }

    /** Spring 6 declares this, for an interface that it has deprecated and that none of its own handlers use. */
    public long getLastModified(HttpServletRequest request, Object handler) {
        return -1;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    /** Ends the dispatch with nothing to render. No exception handler sees it, and no interceptor's postHandle runs. */
    private static final class Refused extends ModelAndViewDefiningException {
        Refused() {
            super(cleared());
        }

        private static ModelAndView cleared() {
            ModelAndView nothing = new ModelAndView();
            nothing.clear();
            return nothing;
        }

        @Override
        public synchronized Throwable fillInStackTrace() {
            return this;
        }
    }
}
