package dev.resilience.internal.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.resilience.core.FeatureOffException;
import dev.resilience.testing.Browser;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpMethod;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.csrf.CookieCsrfTokenRepository;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.csrf.CookieServerCsrfTokenRepository;

/** The page behind a login form and CSRF protection, wherever the actuator is put. */
class ConsoleAccessTest {
    private static final String WRITABLE = "management.endpoints.access.default=unrestricted";

    @RegisterExtension
    static final Browser browser = new Browser();

    private ConfigurableApplicationContext context;

    @EnableAutoConfiguration
    static class OnTomcat {
        @Bean
        SecurityFilterChain login(HttpSecurity http, @Value("${csrf:session}") String kind) throws Exception {
            return http.authorizeHttpRequests(requests -> requests.requestMatchers(HttpMethod.POST)
                            .hasRole("OPERATOR")
                            .anyRequest()
                            .authenticated())
                    .formLogin(form -> {})
                    .csrf(csrf -> {
                        if (kind.equals("spa")) {
                            csrf.spa();
                        } else if (kind.equals("cookie")) {
                            csrf.csrfTokenRepository(CookieCsrfTokenRepository.withHttpOnlyFalse());
                        }
                    })
                    .headers(
                            headers -> headers.contentSecurityPolicy(csp -> csp.policyDirectives("default-src 'self'")))
                    .build();
        }
    }

    @EnableAutoConfiguration
    static class OnNetty {
        @Bean
        NettyReactiveWebServerFactory netty() {
            return new NettyReactiveWebServerFactory();
        }

        @Bean
        SecurityWebFilterChain login(ServerHttpSecurity http, @Value("${csrf:session}") String kind) {
            return http.authorizeExchange(exchanges -> exchanges.anyExchange().authenticated())
                    .formLogin(form -> {})
                    .csrf(csrf -> {
                        if (kind.equals("cookie")) {
                            csrf.csrfTokenRepository(CookieServerCsrfTokenRepository.withHttpOnlyFalse());
                        }
                    })
                    .build();
        }
    }

    @AfterEach
    void leave() {
        List<String> errors = browser.errors();
        browser.leave();
        context.close();
        assertThat(errors).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SERVLET | /shop/ops/live/page | server.servlet.context-path=/shop management.endpoints.web.base-path=/ops management.endpoints.web.path-mapping.resilienceconsole=live/page management.endpoints.web.path-mapping.degradation=levels
            SERVLET | /resilienceconsole | csrf=spa management.server.port=0 management.server.address=127.0.0.1 management.endpoints.web.base-path=/
            SERVLET | /actuator/resilienceconsole | csrf=cookie management.endpoint.degradation.access=read-only
            REACTIVE | /shop/ops/resilienceconsole | spring.webflux.base-path=/shop management.endpoints.web.base-path=/ops
            REACTIVE | /actuator/resilienceconsole | csrf=cookie management.server.port=0 management.server.address=127.0.0.1
            """)
    void anOperatorSwitchesAFeatureOffAndUndoesIt(WebApplicationType stack, String path, String properties) {
        logIn(stack, path, WRITABLE + " " + properties);

        browser.click("[aria-label='comments off']");
        browser.click("#apply");

        browser.sees("#history", "change by ada");
        assertThat(catchThrowable(context.getBean(Shop.class)::comment)).isInstanceOf(FeatureOffException.class);

        browser.click("[aria-label='Undo version 1']");
        browser.click("#apply");

        browser.sees("#history", "undo of v1 by ada");
        assertThat(catchThrowable(context.getBean(Shop.class)::comment)).isNull();
    }

    @Test
    void byDefaultItIsReadOnlyAndNamesWhatIsNotExposed() {
        logIn(
                WebApplicationType.SERVLET,
                "/actuator/resilienceconsole",
                "management.endpoints.web.exposure.exclude=resiliencechanges,resiliencecallers");

        browser.sees("#access", "Read-only: management.endpoint.degradation.access is not unrestricted");
        browser.sees("#history", "The endpoint resiliencechanges is not exposed.");
        browser.sees("#callers", "The endpoint resiliencecallers is not exposed.");
        browser.sees("#refusals", "The endpoint resiliencecallers is not exposed.");
        browser.counts("#level button:disabled", 4);
        browser.counts("#features .choice button:enabled, .actions :enabled", 0);

        browser.click("#limits .name");
        browser.sees("dialog", "10/d");
        browser.counts("#apply:enabled, [name=value]", 0);
    }

    @Test
    void itIsReadOnlyForAUserWhoMayNotWriteAndSaysWhenTheLoginEnds() {
        logIn(
                WebApplicationType.SERVLET,
                "/actuator/resilienceconsole",
                WRITABLE + " spring.security.user.roles=VIEWER");

        browser.sees("#access", "Read-only: your login is not allowed to write.");
        browser.counts("#level button:disabled", 4);

        browser.forgetCookies();
        browser.sees("#stale", "Your session has ended");
    }

    private void logIn(WebApplicationType stack, String path, String properties) {
        context = new SpringApplicationBuilder(
                        stack == WebApplicationType.SERVLET ? OnTomcat.class : OnNetty.class, Shop.class)
                .web(stack)
                .properties(
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "spring.security.user.name=ada",
                        "spring.security.user.password=secret",
                        "spring.security.user.roles=OPERATOR",
                        // Tomcat and Netty are both on the class path, and would both serve the management port.
                        "spring.autoconfigure.exclude=org.springframework.boot.tomcat.autoconfigure.actuate.web.server.TomcatReactiveManagementContextAutoConfiguration",
                        "management.endpoints.web.exposure.include=*")
                .properties(properties.split(" "))
                .run();
        Environment environment = context.getEnvironment();
        String port = environment.getProperty("local.management.port", environment.getProperty("local.server.port"));
        browser.open("http://127.0.0.1:" + port + path);
        browser.type("#username", "ada");
        browser.type("#password", "secret\n");
        browser.counts("#password", 0);
        browser.open("http://127.0.0.1:" + port + path);
        browser.sees("#user", "ada");
    }
}
