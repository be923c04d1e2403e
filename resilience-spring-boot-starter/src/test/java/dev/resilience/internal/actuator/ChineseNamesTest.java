package dev.resilience.internal.actuator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import java.net.URLEncoder;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class ChineseNamesTest {
    private static final String CHANGES = "/actuator/resiliencechanges";

    @RestController
    static class Shop {
        @GetMapping("/order")
        @RateLimited(name = "api-下单", rate = "１次/天")
        public String order() {
            return "ordered";
        }

        @GetMapping("/search")
        public String search() {
            return "found";
        }

        @GetMapping("/tips")
        @Degradable(name = "推荐", fallback = "none")
        public String tips() {
            return "tips";
        }

        public String none() {
            return "none";
        }
    }

    private static String encoded(String name) {
        return URLEncoder.encode(name, UTF_8);
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void aChineseNameHoldsInRepliesMetersTheActuatorAndTheStore(WebApplicationType stack, @TempDir Path folder) {
        Supplier<Server> start = () -> new Server(
                stack,
                List.of(Shop.class),
                "management.endpoints.access.default=unrestricted",
                "resilience.store.type=file",
                "resilience.store.path=" + folder.resolve("changes.yml"),
                "resilience.rate-limits.api-查询.rate=500次/天",
                "resilience.http.rules.查询.path=/search",
                "resilience.http.rules.查询.limits=api-查询");
        String reason = "大促🎉".repeat(40);
        try (Server server = start.get()) {
            assertThat(server.get("/order").statusCode()).isEqualTo(200);
            HttpResponse<String> refused = server.get("/order");
            assertThat(refused.statusCode()).isEqualTo(429);
            assertThat(refused.body()).contains("\"guard\":\"api-下单\"");
            assertThat(refused.headers().firstValue("RateLimit").orElseThrow()).contains(encoded("api-下单"));
            assertThat(server.get("/search").headers().firstValue("RateLimit-Policy"))
                    .hasValue("\"" + encoded("api-查询") + "\";q=500;w=86400");
            assertThat(server.get("/actuator/prometheus").body())
                    .contains("name=\"api-下单\",outcome=\"refused\"} 1", "name=\"api-查询\",outcome=\"refused\"} 0");

            List.of(
                            server.post(
                                    CHANGES,
                                    "{'key':'ｒａｔｅ－ｌｉｍｉｔｓ。api－下单。rate','value':'9次/分钟','expiresIn':'１小时'," + "'reason':'"
                                            + reason + "'}"),
                            server.post(CHANGES, "{'key':'rate-limits.api-查询.rate','value':'100 QPS'}"),
                            server.post("/actuator/degradation/" + encoded("推荐"), "{'state':'ｏｆｆ'}"))
                    .forEach(reply ->
                            assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200));
        }
        try (Server server = start.get()) {
            String limits = "/actuator/resilience/rate-limits/";
            assertThat(server.get(limits + encoded("api-下单")).body()).contains("\"9/m\"", "大促");
            assertThat(server.get(limits + encoded("api-查询")).body()).contains("\"100/s\"");
            HttpResponse<String> degraded = server.get("/tips");
            assertThat(degraded.body()).isEqualTo("none");
            assertThat(degraded.headers().firstValue("Degraded")).hasValue(encoded("推荐"));
        }
    }
}
