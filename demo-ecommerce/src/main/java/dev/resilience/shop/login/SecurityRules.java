package dev.resilience.shop.login;

import dev.resilience.core.RefusedException;
import dev.resilience.shop.ShopSettings;
import jakarta.servlet.DispatcherType;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.security.authentication.InternalAuthenticationServiceException;
import org.springframework.security.authentication.ProviderManager;
import org.springframework.security.authentication.dao.DaoAuthenticationProvider;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.crypto.bcrypt.BCryptPasswordEncoder;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.HttpStatusEntryPoint;
import org.springframework.security.web.authentication.logout.HttpStatusReturningLogoutSuccessHandler;
import org.springframework.security.web.csrf.CsrfFilter;

@Configuration(proxyBeanMethods = false)
class SecurityRules {
    /** The operator's account is in memory, so the switches work while the database is overloaded. */
    @Bean
    @Order(1)
    SecurityFilterChain operator(HttpSecurity http, ShopSettings settings) {
        // The hash is cheap, because Basic login checks it on each of the console's several requests a second.
        var account = User.withUsername("operator")
                .password("{bcrypt}" + new BCryptPasswordEncoder(4).encode(settings.operatorPassword()))
                .roles("OPERATOR")
                .build();
        return http.securityMatcher("/actuator/**", "/operator/**")
                .authorizeHttpRequests(requests -> requests.requestMatchers("/actuator/health/**")
                        .permitAll()
                        .anyRequest()
                        .hasRole("OPERATOR"))
                .authenticationManager(
                        new ProviderManager(new DaoAuthenticationProvider(new InMemoryUserDetailsManager(account))))
                .httpBasic(Customizer.withDefaults())
                .sessionManagement(sessions -> sessions.sessionCreationPolicy(SessionCreationPolicy.STATELESS))
                // Every write needs a JSON body, which a page on another origin cannot send.
                .csrf(csrf -> csrf.disable())
                // The operator's page holds the console in a frame.
                .headers(headers -> headers.frameOptions(frames -> frames.sameOrigin()))
                .build();
    }

    /**
     * To log in from a script, get {@code /api/session}, post the form fields {@code username} and {@code password} to
     * {@code /api/login}, and get {@code /api/session} again. Each write repeats the cookie XSRF-TOKEN in the header
     * X-XSRF-TOKEN.
     */
    @Bean
    @Order(2)
    SecurityFilterChain shoppers(HttpSecurity http) {
        return http.authorizeHttpRequests(requests -> requests.dispatcherTypeMatchers(DispatcherType.ERROR)
                        .permitAll()
                        .requestMatchers("/api/cart/**", "/api/orders/**", "/api/recently-viewed")
                        .hasRole("SHOPPER")
                        .requestMatchers(HttpMethod.GET)
                        .permitAll()
                        .anyRequest()
                        .hasRole("SHOPPER"))
                .formLogin(form -> form.loginPage("/")
                        .loginProcessingUrl("/api/login")
                        .successHandler((request, response, shopper) -> response.setStatus(204))
                        .failureHandler((request, response, failure) -> response.setStatus(status(failure))))
                .logout(logout -> logout.logoutUrl("/api/logout")
                        .logoutSuccessHandler(new HttpStatusReturningLogoutSuccessHandler(HttpStatus.NO_CONTENT)))
                .exceptionHandling(
                        errors -> errors.authenticationEntryPoint(new HttpStatusEntryPoint(HttpStatus.UNAUTHORIZED)))
                .requestCache(cache -> cache.disable())
                .csrf(csrf -> csrf.spa())
                .addFilterBefore(new SameShopperFilter(), CsrfFilter.class)
                .headers(headers ->
                        headers.contentSecurityPolicy(policy -> policy.policyDirectives("default-src 'self'")))
                .build();
    }

    /** A login that could not be checked is not a wrong password. */
    private static int status(AuthenticationException failure) {
        if (failure.getCause() instanceof RefusedException refusal) {
            return refusal.reason().status();
        }
        return failure instanceof InternalAuthenticationServiceException ? 503 : 401;
    }
}
