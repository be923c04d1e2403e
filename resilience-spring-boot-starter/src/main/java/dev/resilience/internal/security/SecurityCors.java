package dev.resilience.internal.security;

import dev.resilience.internal.support.Libraries;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import org.springframework.context.ApplicationContext;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.filter.CorsFilter;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;

/** Finds the CORS filters inside Spring Security's chains, which a request that is refused early never reaches. */
public final class SecurityCors {
    public static final boolean PRESENT = Libraries.isPresent("org.springframework.security.web.SecurityFilterChain");

    private SecurityCors() {}

    /** For the servlet stack. */
    public static final class Servlet {
        private Servlet() {}

        /** One filter, which runs that of the first chain that matches. */
        public static Filter filter(ApplicationContext context) {
            List<SecurityFilterChain> chains = context.getBeanProvider(SecurityFilterChain.class)
                    .orderedStream()
                    .toList();
            return (request, response, rest) -> {
                for (Filter filter : chains.stream()
                        .filter(chain -> chain.matches((HttpServletRequest) request))
                        .findFirst()
                        .map(SecurityFilterChain::getFilters)
                        .orElse(List.of())) {
                    if (filter instanceof CorsFilter) {
                        filter.doFilter(request, response, rest);
                    }
                }
            };
        }
    }

    /** For WebFlux. */
    public static final class Reactive {
        private Reactive() {}

        /** One filter, which runs that of the first chain that matches. */
        public static WebFilter filter(ApplicationContext context) {
            List<SecurityWebFilterChain> chains = context.getBeanProvider(SecurityWebFilterChain.class)
                    .orderedStream()
                    .toList();
            return (exchange, rest) -> Flux.fromIterable(chains)
                    .filterWhen(chain -> chain.matches(exchange))
                    .next()
                    .flatMapMany(SecurityWebFilterChain::getWebFilters)
                    .ofType(CorsWebFilter.class)
                    .concatMap(filter -> filter.filter(exchange, rest))
                    .then();
        }
    }
}
