package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.core.BulkheadFullException;
import dev.resilience.web.RefusalWriter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSessionEvent;
import jakarta.servlet.http.HttpSessionListener;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.webmvc.error.ErrorController;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/** What a browser gets from an application that has no error page, renders its own, or keeps it behind a login. */
@ExtendWith(OutputCaptureExtension.class)
class ErrorPagesTest {
    private static HttpResponse<String> browse(Server server) {
        return server.send(server.request("/shop").header("Accept", "text/html"));
    }

    @ParameterizedTest
    @CsvSource({
        "SERVLET, true, Whitelabel",
        "REACTIVE, true, Whitelabel",
        "SERVLET, false, This caller is denied",
        "REACTIVE, false, This caller is denied"
    })
    void withNoPageItGetsBootsOrElseThePlainReply(
            WebApplicationType stack, boolean whitelabel, String expected, CapturedOutput log) {
        try (Server server = new Server(
                stack,
                List.of(),
                "resilience.http.deny=ip:127.0.0.1",
                "spring.web.error.whitelabel.enabled=" + whitelabel)) {
            HttpResponse<String> reply = browse(server);
            assertThat(reply.statusCode()).isEqualTo(403);
            assertThat(reply.body()).contains(expected);
            assertThat(log.getAll()).doesNotContain(" ERROR ");
        }
    }

    @RestController
    static class OwnErrors implements ErrorController, HandlerExceptionResolver, Ordered {
        @GetMapping("/shop")
        void shop() {
            throw new BulkheadFullException("shop");
        }

        @GetMapping("/error")
        String page() {
            return "our page";
        }

        @Override
        public ModelAndView resolveException(
                HttpServletRequest request, HttpServletResponse response, Object handler, Exception error) {
            response.setStatus(500);
            return new ModelAndView();
        }

        @Override
        public int getOrder() {
            return -1;
        }

        @Bean
        static RefusalWriter refusals() {
            return RefusalWriter.Refusal::reason;
        }
    }

    @Test
    void anErrorControllerComesBeforeTheWriterAndACatchAllResolverSeesNothing() {
        try (Server server = new Server(WebApplicationType.SERVLET, List.of(OwnErrors.class))) {
            HttpResponse<String> page = browse(server);
            assertThat(page.statusCode()).isEqualTo(429);
            assertThat(page.body()).isEqualTo("our page");
            assertThat(server.get("/shop").body()).isEqualTo("bulkhead-full");
        }
    }

    static class LoginFirst implements HttpSessionListener {
        final AtomicInteger sessions = new AtomicInteger();

        @Bean
        @Order(0)
        SecurityFilterChain errorPage(HttpSecurity http) throws Exception {
            return http.securityMatcher("/error")
                    .authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
                    .formLogin(form -> {})
                    .build();
        }

        @Override
        public void sessionCreated(HttpSessionEvent event) {
            sessions.incrementAndGet();
        }

        @Override
        public void sessionDestroyed(HttpSessionEvent event) {
            sessions.decrementAndGet();
        }
    }

    @Test
    void aPageBehindALoginCausesNoRedirectAndLeavesNoSession() {
        try (Server server = new Server(
                WebApplicationType.SERVLET, List.of(LoginFirst.class), "resilience.http.deny=ip:127.0.0.1")) {
            HttpResponse<String> reply = browse(server);
            assertThat(reply.statusCode()).isEqualTo(403);
            assertThat(reply.body()).contains("\"reason\":\"denied\"");
            assertThat(server.bean(LoginFirst.class).sessions).hasValue(0);
        }
    }
}
