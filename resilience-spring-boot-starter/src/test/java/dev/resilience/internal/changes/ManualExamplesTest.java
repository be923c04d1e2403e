package dev.resilience.internal.changes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;

/** Runs the manual's examples of run-time changes, which are neither Java nor settings. */
class ManualExamplesTest {
    static class Shop {
        @Degradable(name = "recommendations")
        @CircuitBreaker(name = "recommender")
        void recommend() {}

        @RateLimited(name = "global", rate = "2000/s")
        @CircuitBreaker(name = "payment")
        void pay() {}
    }

    private static List<String> find(String pattern, String page) throws IOException {
        List<String> found = Pattern.compile(pattern, Pattern.DOTALL)
                .matcher(Files.readString(Path.of("../docs", page)))
                .results()
                .map(match -> match.group(1))
                .toList();
        assertThat(found).as("%s in %s", pattern, page).isNotEmpty();
        return found;
    }

    @Test
    void everyWriteIsAcceptedWithTheSettingsThatTheManualGives() throws IOException {
        List<String> settings = new ArrayList<>(List.of("resilience.faults-allowed=true"));
        find("```properties\n(.*?)```", "changes.md")
                .forEach(block -> settings.addAll(block.lines().toList()));
        try (Server server =
                new Server(WebApplicationType.SERVLET, List.of(Shop.class), settings.toArray(String[]::new))) {
            for (String body : find("(?:-d '|```json\n)(\\{[^\n]*})", "changes.md")) {
                assertAccepted(server, "resiliencechanges", body);
            }
            for (String command : find("`post (\\S+ '[^']+)'`", "runbook.md")) {
                String[] parts = command.split(" '", 2);
                assertAccepted(server, parts[0], parts[1]);
            }
        }
    }

    private static void assertAccepted(Server server, String endpoint, String body) {
        var reply = server.post("/actuator/" + endpoint, body);
        assertThat(reply.statusCode()).as("%s: %s", body, reply.body()).isEqualTo(200);
    }

    @Test
    void theConsoleOpensWithTheSettingsThatTheManualGives() throws IOException {
        String[] settings =
                find("```properties\n(.*?)```", "console.md").get(0).lines().toArray(String[]::new);
        try (Server server = new Server(WebApplicationType.SERVLET, List.of(Shop.class), settings)) {
            assertThat(List.of("resilienceconsole", "resiliencecallers/refusals?q=alice"))
                    .allMatch(path -> server.get("/actuator/" + path).statusCode() == 200);
        }
    }

    @Test
    void theStoredDocumentOpens() throws IOException {
        Journal journal = JournalFormat.read(
                find("```yaml\n(format:.*?)```", "changes.md").get(0));

        assertThat(journal.format()).isEqualTo(Journal.LATEST_FORMAT);
        assertThat(journal.active()).containsOnlyKeys("degradation.level");
        assertThat(journal.steps()).hasSize(1);
    }
}
