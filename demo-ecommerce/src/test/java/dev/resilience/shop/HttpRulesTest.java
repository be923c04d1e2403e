package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.core.Resilience;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

class HttpRulesTest extends RunningShop {
    @Autowired
    Resilience resilience;

    @Test
    void theTrialTenantIsLimitedAndRetailIsNot() {
        var reseller = new Visitor(port);
        reseller.logIn("shopper100", "demo");
        Visitor retail = newShopper();

        assertThat(IntStream.range(0, 100).map(i -> reseller.get("/api/session").status()))
                .startsWith(200)
                .contains(429);
        assertThat(IntStream.range(0, 100).map(i -> retail.get("/api/session").status()))
                .containsOnly(200);
        assertThat(retail.getAsOperator("/actuator/resiliencecallers").body())
                .containsPattern("byRefusals.*tenant:trial.co");
    }

    @Test
    void everythingThatThePageNeedsIsOnTheCorePath(@Autowired MeterRegistry meters) throws IOException {
        Path root = Path.of("src/main/resources/static");
        List<String> paths = new ArrayList<>(List.of("/", "/api/session", "/api/status"));
        try (Stream<Path> files = Files.walk(root)) {
            files.filter(file -> Files.isRegularFile(file) && !file.startsWith(root.resolve("operator")))
                    .forEach(file -> paths.add("/" + root.toUri().relativize(file.toUri())));
        }
        FunctionCounter served = meters.get("resilience.traffic")
                .tags("priority", "P0", "outcome", "served")
                .functionCounter();
        var guest = new Visitor(port);
        // More than the P0 job, which runs once a second, can add while the test waits.
        int requests = 8;

        for (String path : paths) {
            double before = served.count();
            for (int n = 0; n < requests; n++) {
                assertThat(guest.send("GET", path, "", "Accept", "*/*").status())
                        .as(path)
                        .isEqualTo(200);
            }
            await(path)
                    .pollDelay(Duration.ZERO)
                    .atMost(Duration.ofSeconds(3))
                    .until(() -> served.count() >= before + requests);
        }
    }

    @Test
    void guessingPasswordsIsStoppedByAddress() {
        var guesser = new Visitor(port);
        resilience.change("rate-limits.logins.rate", "3/h");
        try {
            assertThat(IntStream.range(0, 5)
                            .map(i -> guesser.logIn("shopper1", "guess").status()))
                    .containsOnly(401, 429)
                    .endsWith(429);
        } finally {
            resilience.reset("rate-limits.logins.rate");
        }
    }
}
