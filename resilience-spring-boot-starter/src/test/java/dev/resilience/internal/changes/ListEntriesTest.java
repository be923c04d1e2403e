package dev.resilience.internal.changes;

import static dev.resilience.internal.changes.Shop.ANN;
import static dev.resilience.internal.changes.Shop.ANN_HERE;
import static dev.resilience.internal.changes.Shop.LEVEL;
import static dev.resilience.internal.changes.Shop.forMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Server;
import dev.resilience.changes.Version;
import dev.resilience.core.ManualTime;
import dev.resilience.core.spi.Engine;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.WebApplicationType;

class ListEntriesTest {
    private static final String DENY = "http.deny";

    @TempDir
    Path folder;

    private Server start(String stated, String more) {
        return new Server(
                WebApplicationType.SERVLET,
                List.of(ManualTime.class),
                "resilience.store.type=file",
                "resilience.store.path=" + folder.resolve("changes.yml"),
                more,
                "resilience.http.deny=" + stated);
    }

    private static String[] denied(Server server) {
        return Shop.setting(server.bean(Engine.class), DENY).split(",");
    }

    private static void pass(Server server, int minutes) {
        server.bean(ManualTime.class).advance(Duration.ofMinutes(minutes));
    }

    @Test
    void eachEntryHasItsOwnExpiryOverWhateverTheListHolds() {
        try (Server server = start("192.0.2.7, 10.0.0.0/8", "")) {
            ChangeService changes = server.bean(ChangeService.class);
            assertThat(changes.add(DENY, "user:ann", forMinutes(10)).edits())
                    .containsExactly(new Version.Edit("http.deny.entries[user:ann]", "not listed", "listed"));
            changes.add(DENY, "USER： ann，user:Ann", forMinutes(1));
            changes.remove(DENY, "ip:192.0.2.7/32", forMinutes(2));
            assertThat(denied(server)).containsExactlyInAnyOrder("ip:10.0.0.0/8", "user:ann", "user:Ann");
            pass(server, 2);
            assertThat(denied(server)).containsExactlyInAnyOrder("ip:192.0.2.7", "ip:10.0.0.0/8", "user:ann");

            changes.change(Map.of(DENY, "user:bob"), forMinutes(1));
            assertThat(denied(server)).containsExactly("user:bob");
            long cy = changes.add(DENY, "user:cy", ANN).version();
            changes.add(DENY, "user:di", ANN);
            pass(server, 1);
            assertThat(changes.undo(cy, ANN).later()).isEmpty();
            assertThat(denied(server))
                    .containsExactlyInAnyOrder("ip:192.0.2.7", "ip:10.0.0.0/8", "user:ann", "user:di");

            changes.remove(DENY, "user:di", ANN);
            changes.change(Collections.singletonMap("http.deny.entries[user:ann]", null), ANN);
            assertThat(changes.count()).isZero();
            Map.of("10.1.2.3", "has no entry", "ann", "does not say what it is", " , ", "is empty")
                    .forEach((entry, why) -> assertThatThrownBy(() -> changes.remove(DENY, entry, ANN))
                            .hasMessageContaining(why));
            assertThatThrownBy(() -> changes.add(DENY, "user:a; b", ANN)).hasMessageContaining("as one name");
            assertThatThrownBy(() -> changes.add(LEVEL, "P1", ANN)).hasMessageContaining("is not a list");

            changes.add(DENY, "user:here", ANN_HERE);
            changes.add(DENY, "user:all", ANN);
            assertThat(denied(server)).contains("user:here", "user:all", "ip:192.0.2.7");
            changes.change(Map.of(DENY, "user:only"), ANN);
            assertThat(denied(server)).containsExactly("user:only");
        }
    }

    @Test
    void theListsOfACreatedRuleTakeEntriesAndItsCreationCanBeUndone() {
        String exclude = "http.rules.hot.exclude";
        try (Server server = start("user:a", "")) {
            ChangeService changes = server.bean(ChangeService.class);
            changes.change(SettingsText.parse("""
                    http.rules.hot.path=/p/{id:\\d{1,3}}
                    http.rules.hot.limits=hot
                    rate-limits.hot.rate=1/h
                    """), ANN);
            changes.add(exclude, "/p/1", forMinutes(1));
            changes.add(exclude, "/p/2", ANN);
            assertThatThrownBy(() -> changes.remove("http.rules.hot.limits", "HOT", forMinutes(1)))
                    .hasMessageContaining("does nothing");
        }
        try (Server server = start("user:a", "")) {
            ChangeService changes = server.bean(ChangeService.class);
            assertThat(statuses(server, "/p/3", "/p/3", "/p/1", "/p/2")).containsExactly(404, 429, 404, 404);
            pass(server, 1);
            assertThat(statuses(server, "/p/1", "/p/2")).containsExactly(429, 404);
            changes.change(Map.of("rate-limits.hot.burst", "1"), ANN);
            long undo = changes.undo(1, ANN).version().version();
            assertThat(changes.count()).isZero();
            assertThat(statuses(server, "/p/3")).containsExactly(404);
            changes.undo(undo, ANN);
            assertThat(statuses(server, "/p/3", "/p/3", "/p/2")).containsExactly(404, 429, 404);
        }
    }

    private static List<Integer> statuses(Server server, String... paths) {
        return Stream.of(paths).map(path -> server.get(path).statusCode()).toList();
    }

    @Test
    void entriesApplyOnTopOfWhatALaterReleaseConfiguresAndCanBeSkippedAtStartUp() {
        try (Server server = start("user:a, user:b", "")) {
            server.bean(ChangeService.class).remove(DENY, "user:a", ANN);
            server.bean(ChangeService.class).add(DENY, "127.0.0.1", ANN);
        }
        try (Server server = start("user:a, user:c", "")) {
            assertThat(denied(server)).containsExactly("user:c", "ip:127.0.0.1");
            assertThat(server.get("/any").statusCode()).isEqualTo(403);
        }
        try (Server server = start("user:a", "resilience.store.skip=" + DENY)) {
            ChangeService changes = server.bean(ChangeService.class);
            assertThat(denied(server)).containsExactly("user:a");
            assertThat(changes.skipped()).containsOnlyKeys(DENY);
            changes.change(Collections.singletonMap(DENY, null), ANN);
            assertThat(changes.count()).isZero();
        }
    }
}
