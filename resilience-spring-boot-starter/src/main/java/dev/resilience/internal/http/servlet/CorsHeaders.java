package dev.resilience.internal.http.servlet;

import dev.resilience.internal.security.SecurityCors;
import jakarta.servlet.Filter;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.web.cors.CorsConfigurationSource;
import org.springframework.web.filter.CorsFilter;
import org.springframework.web.servlet.HandlerExecutionChain;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.util.ServletRequestPathUtils;

/** Gives a refusal the CORS headers that the application would have added later in the chain. */
final class CorsHeaders {

    private final List<Filter> filters = new ArrayList<>();

    CorsHeaders(ApplicationContext context) {
        context.getBeanProvider(CorsFilter.class).forEach(filters::add);
        for (FilterRegistrationBean<?> registration : context.getBeanProvider(FilterRegistrationBean.class)) {
            if (registration.isEnabled() && registration.getFilter() instanceof CorsFilter filter) {
                filters.add(filter);
            }
        }
        if (SecurityCors.PRESENT) {
            filters.add(SecurityCors.Servlet.filter(context));
        }
        context.getBeanProvider(CorsConfigurationSource.class).forEach(source -> filters.add(new CorsFilter(source)));
        if (Dispatchers.HAS_MVC) {
            filters.add(new CorsFilter(Mvc.mappings(context)));
        }
    }

    /** Returns whether the origin may read the reply. A filter that rejects the origin commits its own reply. */
    boolean allow(HttpServletRequest request, HttpServletResponse response) {
        for (Filter filter : filters) {
            if (isAllowed(response) || response.isCommitted()) {
                break;
            }
            try {
                filter.doFilter(request, response, (passed, reply) -> {});
            } catch (IOException | ServletException | RuntimeException unroutable) {
                // The refusal is still sent.
            }
        }
        return isAllowed(response);
    }

    private static boolean isAllowed(HttpServletResponse response) {
        return response.containsHeader(HttpHeaders.ACCESS_CONTROL_ALLOW_ORIGIN);
    }

    private static final class Mvc {
        /** Global mappings and {@code @CrossOrigin} both end up as an interceptor of the handler. */
        static CorsConfigurationSource mappings(ApplicationContext context) {
            List<HandlerMapping> mappings = context.getBeanProvider(HandlerMapping.class)
                    .orderedStream()
                    .toList();
            return request -> {
                ServletRequestPathUtils.parseAndCache(request);
                try {
                    for (HandlerMapping mapping : mappings) {
                        HandlerExecutionChain chain = mapping.getHandler(request);
                        if (chain != null) {
                            return chain.getInterceptorList().stream()
                                    .filter(CorsConfigurationSource.class::isInstance)
                                    .findFirst()
                                    .map(source -> ((CorsConfigurationSource) source).getCorsConfiguration(request))
                                    .orElse(null);
                        }
                    }
                } catch (Exception unroutable) {
                    // There is no handler, so no origin is allowed.
                }
                return null;
            };
        }
    }
}
