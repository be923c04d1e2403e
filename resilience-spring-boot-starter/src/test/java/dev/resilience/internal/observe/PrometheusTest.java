package dev.resilience.internal.observe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.Server;
import dev.resilience.core.Resilience;
import dev.resilience.testing.ThrowawayPrometheus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.WebApplicationType;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Runs the manual's alert rules and dashboard on a real Prometheus that scrapes a running application. */
class PrometheusTest {
    private static final Path ALERTS = Path.of("../docs/prometheus-alerts.yml");

    private final JsonMapper json = new JsonMapper();

    @Test
    void theAlertRulesAreValid() throws Exception {
        assertThat(ThrowawayPrometheus.promtool("check", "rules", ALERTS.toString()))
                .contains(alerts().size() + " rules found");
    }

    @Test
    void everyQueryFindsItsSeriesAndOnlyTroubleRaisesAnAlert(@TempDir Path directory) throws Exception {
        try (Server server = new Server(
                        WebApplicationType.SERVLET,
                        List.of(ObservabilityTest.Shop.class),
                        "resilience.faults-allowed=true",
                        "resilience.circuit-breakers.tips.window=2");
                var prometheus = new ThrowawayPrometheus(
                        directory,
                        server.request("/actuator/prometheus").build().uri())) {
            awaitSeries(prometheus, "count_over_time(resilience_drills_active[1m]) > 1");
            assertThat(raised(prometheus)).isEmpty();

            IntStream.range(0, 20)
                    .forEach(i -> server.bean(ObservabilityTest.Shop.class).tips());
            server.bean(Resilience.class).change("degradation.level", "P3");
            server.bean(Resilience.class).change("faults.tips.fail", true);
            awaitSeries(prometheus, "resilience_drills_active > 0");
            // A scrape that saw the drill may have read other meters before the calls were made.
            await().atMost(Duration.ofMinutes(1))
                    .untilAsserted(() -> assertThat(raised(prometheus))
                            .containsExactlyInAnyOrder(
                                    "ResilienceBreakerOpen",
                                    "ResilienceFeatureDegraded",
                                    "ResilienceLimitRefusing",
                                    "ResilienceSwitchLeftOn",
                                    "ResilienceDrillRunning"));

            for (String alert :
                    alerts().values()) { // With "bool", a comparison keeps the series that are under its threshold.
                assertThat(prometheus.query(alert.replaceAll("(>=?|==) ", "$1 bool ")))
                        .as(alert)
                        .isNotEmpty();
            }
            List<String> queries =
                    json.readTree(Path.of("../docs/grafana-dashboard.json")).findValuesAsString("expr");
            assertThat(queries).isNotEmpty();
            for (String query : queries) {
                assertThat(prometheus.query(query.replace("$job", "shop").replace("$__rate_interval", "1m")))
                        .as(query)
                        .anyMatch(series -> !series.contains("=> NaN"));
            }
        }
    }

    private static void awaitSeries(ThrowawayPrometheus prometheus, String query) {
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(prometheus.query(query)).isNotEmpty());
    }

    private Map<String, String> alerts() throws IOException {
        Map<String, String> alerts = new LinkedHashMap<>();
        JsonNode rules = json.valueToTree(new Yaml().load(Files.readString(ALERTS)));
        rules.findParents("alert")
                .forEach(rule -> alerts.put(
                        rule.get("alert").asString(), rule.get("expr").asString()));
        return alerts;
    }

    private List<String> raised(ThrowawayPrometheus prometheus) throws IOException, InterruptedException {
        List<String> raised = new ArrayList<>();
        for (var alert : alerts().entrySet()) {
            if (!prometheus.query(alert.getValue()).isEmpty()) {
                raised.add(alert.getKey());
            }
        }
        return raised;
    }
}
