package dev.resilience.internal.changes;

import static dev.resilience.internal.changes.Shop.ANN;
import static dev.resilience.internal.changes.Shop.LEVEL;
import static dev.resilience.internal.changes.Shop.RATE;
import static dev.resilience.internal.changes.Shop.history;
import static dev.resilience.internal.changes.Shop.setting;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.internal.observe.EventLog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.WebApplicationType;
import org.springframework.cloud.context.refresh.ContextRefresher;

class RefreshTest {
    @TempDir
    Path folder;

    @Test
    void aSpringCloudRefreshIsValidatedVersionedAndStaysBeneathRunTimeChanges() throws IOException {
        Path file = Files.writeString(folder.resolve("shop.properties"), "resilience.rate-limits.search.rate=2/s");
        try (Server server = new Server(
                WebApplicationType.SERVLET,
                List.of(Shop.class),
                "spring.config.import=file:" + file,
                "resilience.faults-allowed=true")) {
            Engine engine = server.bean(Engine.class);
            ChangeService changes = server.bean(ChangeService.class);
            Consumer<String> refresh = text -> {
                write(file, text);
                server.bean(ContextRefresher.class).refresh();
            };
            Supplier<String> lastEvent =
                    () -> server.bean(EventLog.class).recent().get(0).toString();

            refresh.accept(RATE + "=3/s\n" + LEVEL + "=P2\ndefaults.circuit-breakers.open-for=7s");
            assertThat(server.bean(Shop.class).comments()).isEmpty();
            assertThat(setting(engine, "circuit-breakers.gateway.open-for")).isEqualTo("7s");
            assertThat(history(changes).get(0).toString()).contains("action=refresh", "old=2/s, new=3/s");

            for (String bad : List.of(
                    "rate-limits.search.rat=1/s",
                    "circuit-breakers.gateway.window=5",
                    "features.checkout.priority=P3",
                    "shedding.mode=maybe")) {
                refresh.accept(RATE + "=4/s\n" + bad);
                assertThat(lastEvent.get()).contains("refused", bad.substring(0, bad.indexOf('.')));
                assertThat(List.of(setting(engine, RATE), setting(engine, LEVEL)))
                        .containsExactly("3/s", "P2");
            }

            refresh.accept("http.deny[0]=ip:203.0.113.9\nhttp.deny[1].ip=127.0.0.1");
            assertThat(server.get("/").statusCode()).isEqualTo(403);

            changes.change(Map.of(RATE, "9/s"), ANN);
            refresh.accept("rate-limits.search.per=ip\nfaults.search.fail=true");
            assertThat(lastEvent.get()).contains("need a restart", "rate-limits.search.per", "faults.search.fail");
            assertThat(List.of(setting(engine, RATE), setting(engine, LEVEL))).containsExactly("9/s", "none");
            server.bean(Resilience.class).reset(RATE);
            assertThat(setting(engine, RATE)).isEqualTo("1/h");
        }
    }

    @Test
    void aRefreshCreatesChangesAndRemovesRulesAndTheirLimits() throws IOException {
        Path file = folder.resolve("rules.properties");
        String old =
                "rate-limits.old.rate=1/h\nhttp.rules.old.path=/other\nhttp.rules.old.limits=old\nhttp.rules.old.timeout=20s";
        String hot = "rate-limits.hot.rate=1/h\nhttp.rules.hot.path=/api/**\nhttp.rules.hot.limits[0]=hot";
        write(file, old);
        try (Server server = new Server(
                WebApplicationType.SERVLET,
                List.of(CreatedRulesContract.Api.class),
                "spring.config.import=file:" + file)) {
            Engine engine = server.bean(Engine.class);
            ChangeService changes = server.bean(ChangeService.class);
            Function<String, String> refresh = text -> {
                write(file, text);
                server.bean(ContextRefresher.class).refresh();
                return server.bean(EventLog.class).recent().get(0).toString();
            };
            Supplier<List<Integer>> statuses = () -> Stream.of("/api/a", "/api/a", "/other", "/other")
                    .map(path -> server.get(path).statusCode())
                    .toList();

            assertThat(refresh.apply(old + "\n" + hot + "\nrate-limits.unused.rate=1/s"))
                    .contains("[rate-limits.unused.rate]");
            assertThat(statuses.get()).containsExactly(200, 429, 200, 429);
            assertThat(history(changes).get(0).toString()).contains("action=refresh", "key=http.rules.hot.path");

            assertThat(refresh.apply(hot.replace("]=hot", "]=hott"))).contains("refused", "Did you mean \"hot\"?");
            assertThat(refresh.apply(hot + "\nrate-limits.hot.per=tenant")).contains("refused", "tenants");
            changes.change(Map.of("http.rules.mine.path", "/mine", "http.rules.mine.limits", "old"), ANN);
            assertThat(refresh.apply(hot)).contains("refused", "http.rules.mine");
            assertThat(statuses.get()).containsOnly(429);

            server.bean(Resilience.class).reset("http.rules.mine");
            assertThat(refresh.apply(hot + "\nhttp.rules.hot.exclude=/api/a")).doesNotContain("refused", "restart");
            assertThat(statuses.get()).containsOnly(200);
            assertThat(engine.guards().map(NamedGuard::key)).containsExactly("rate-limits.hot");

            assertThat(refresh.apply("shedding.mode=enforce")).doesNotContain("refused", "restart");
            assertThat(engine.guards()).isEmpty();
            assertThat(server.get("/actuator/resilience").body()).doesNotContain("http.rules");
        }
    }

    private static void write(Path file, String text) {
        try {
            Files.writeString(file, text.replaceAll("(?m)^", "resilience."));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
