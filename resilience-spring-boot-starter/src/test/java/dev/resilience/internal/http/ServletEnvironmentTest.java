package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.firewall.DefaultHttpFirewall;
import org.springframework.web.filter.CorsFilter;
import org.springframework.web.filter.UrlHandlerFilter;
import org.springframework.web.servlet.config.annotation.CorsRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

class ServletEnvironmentTest extends WebEnvironmentContract {
    @Override
    Server start(String settings) {
        return new Server(WebApplicationType.SERVLET, List.of(Api.class, Filters.class), settings);
    }

    static class Filters implements WebMvcConfigurer {
        @Override
        public void addCorsMappings(CorsRegistry registry) {
            registry.addMapping("/by-mapping").allowedOrigins(RuledServer.ORIGIN);
        }

        @Bean
        Filter login() {
            return (request, response, chain) -> {
                String user = ((HttpServletRequest) request).getHeader("X-Login");
                if (user != null) {
                    SecurityContextHolder.getContext()
                            .setAuthentication(new UsernamePasswordAuthenticationToken(user, "", List.of()));
                }
                if (((HttpServletRequest) request).getRequestURI().endsWith("/old")) {
                    request.getRequestDispatcher("/app/user").forward(request, response);
                } else {
                    chain.doFilter(request, response);
                }
            };
        }

        @Bean
        UrlHandlerFilter slashes() {
            return UrlHandlerFilter.trailingSlashHandler("/**").wrapRequest().build();
        }

        @Bean
        CorsFilter origins() {
            return new CorsFilter(request -> request.getRequestURI().endsWith("/by-filter") ? allowing() : null);
        }

        @Bean
        @Order(0)
        SecurityFilterChain withOrigins(HttpSecurity http) throws Exception {
            return http.securityMatcher(request -> request.getRequestURI().endsWith("/by-chain"))
                    .cors(cors -> cors.configurationSource(request -> allowing()))
                    .build();
        }

        @Bean
        DefaultHttpFirewall lenient() {
            return new DefaultHttpFirewall();
        }
    }

    @Test
    void aRequestThatAFilterForwardsStillMeetsItsUsersLimits() {
        assertThat(statuses("/old", "X-Key", "eve", "spammer")).containsExactly(200, 403);
        assertThat(get("/old", "X-Key", "eve").body()).contains("\"guard\":\"per-user\"");
    }
}
