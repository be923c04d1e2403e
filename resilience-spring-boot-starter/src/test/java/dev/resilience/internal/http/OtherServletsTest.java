package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.Server;
import dev.resilience.core.spi.CurrentCall;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.security.web.firewall.DefaultHttpFirewall;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Spring MVC under /app, beside a servlet that goes by the path as the container has cleaned it. */
class OtherServletsTest {
    private static Server server;

    @RestController
    static class App {
        @GetMapping("/items/{id}")
        String expectedRoute() {
            KnownRoutes.Route route = ((RequestState) CurrentCall.request()).expectedRoute;
            return route == null ? "none" : route.pattern();
        }

        @Bean
        static ServletRegistrationBean<HttpServlet> reports() {
            HttpServlet servlet = new HttpServlet() {
                @Override
                protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
                    response.getWriter().write(request.getPathInfo());
                }
            };
            return new ServletRegistrationBean<>(servlet, "/reports/*");
        }

        @Bean
        static DefaultHttpFirewall lenient() {
            return new DefaultHttpFirewall();
        }
    }

    @BeforeAll
    static void start() {
        server = new Server(
                WebApplicationType.SERVLET,
                List.of(App.class),
                "spring.mvc.servlet.path=/app",
                "resilience.rate-limits.all.rate=10000/h",
                "resilience.rate-limits.yearly.rate=100/h",
                "resilience.http.rules.all.path=/**",
                "resilience.http.rules.all.limits=all",
                "resilience.http.rules.all.priority=P0",
                "resilience.http.rules.yearly.path=/reports/year",
                "resilience.http.rules.yearly.limits=yearly");
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @ParameterizedTest
    @CsvSource({
        "/reports/year, yearly",
        "/reports//year, yearly",
        "//reports/year/, yearly",
        "/reports/./%79ear;a=b, yearly",
        "/app/../reports/year, yearly",
        "/reports/month, all",
        "/reports/actuator/health, all",
        "/reports/livez, all"
    })
    void aRequestMeetsTheRulesOfThePathThatTheServletSees(String path, String limit) {
        HttpResponse<String> reply = server.get(path);

        assertThat(reply.headers().allValues("RateLimit"))
                .as("status %d", reply.statusCode())
                .singleElement()
                .asString()
                .startsWith("\"" + limit + "\"");
    }

    @Test
    void theActuatorIsStillExempt() {
        HttpResponse<String> reply = server.get("/app/actuator/resilience");

        assertThat(reply.statusCode()).isEqualTo(200);
        assertThat(reply.headers().allValues("RateLimit")).isEmpty();
    }

    @Test
    void aRouteUnderAServletPathIsKnownOnArrivalOnceItHasBeenSeen() {
        await().untilAsserted(
                        () -> assertThat(server.get("/app/items/1").body()).isEqualTo("/items/{id}"));
    }
}
