package dev.resilience.internal.http;

import dev.resilience.Server;
import java.util.List;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.firewall.ServerWebExchangeFirewall;
import org.springframework.security.web.server.util.matcher.ServerWebExchangeMatchers;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.filter.reactive.UrlHandlerFilter;
import org.springframework.web.reactive.config.CorsRegistry;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.server.WebFilter;

class WebFluxEnvironmentTest extends WebEnvironmentContract {
    @Override
    Server start(String settings) {
        return new Server(WebApplicationType.REACTIVE, List.of(Api.class, Filters.class), settings);
    }

    static class Filters implements WebFluxConfigurer {
        @Override
        public void addCorsMappings(CorsRegistry registry) {
            registry.addMapping("/by-mapping").allowedOrigins(RuledServer.ORIGIN);
        }

        @Bean
        WebFilter login() {
            return (exchange, chain) -> {
                String user = exchange.getRequest().getHeaders().getFirst("X-Login");
                return user == null
                        ? chain.filter(exchange)
                        : chain.filter(exchange)
                                .contextWrite(ReactiveSecurityContextHolder.withAuthentication(
                                        new UsernamePasswordAuthenticationToken(user, "", List.of())));
            };
        }

        @Bean
        UrlHandlerFilter slashes() {
            return UrlHandlerFilter.trailingSlashHandler("/**").mutateRequest().build();
        }

        @Bean
        CorsWebFilter origins() {
            return new CorsWebFilter(
                    exchange -> exchange.getRequest().getPath().value().endsWith("/by-filter") ? allowing() : null);
        }

        @Bean
        @Order(0)
        SecurityWebFilterChain withOrigins(ServerHttpSecurity http) {
            return http.securityMatcher(ServerWebExchangeMatchers.pathMatchers("/by-chain"))
                    .cors(cors -> cors.configurationSource(exchange -> allowing()))
                    .build();
        }

        @Bean
        ServerWebExchangeFirewall lenient() {
            return ServerWebExchangeFirewall.INSECURE_NOOP;
        }
    }
}
