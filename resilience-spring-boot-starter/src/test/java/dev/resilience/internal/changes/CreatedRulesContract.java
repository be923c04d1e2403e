package dev.resilience.internal.changes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.Server;
import dev.resilience.core.spi.Engine;
import io.micrometer.core.instrument.MeterRegistry;
import java.lang.ref.WeakReference;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** An application that starts with no rule and no limit, and gets them through its endpoint. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class CreatedRulesContract {
    private static final String ENDPOINT = "/actuator/resiliencechanges";
    private static final String HOT =
            "rate-limits.hot.rate=1/h; http.rules.hot.path=/api/**; http.rules.hot.limits=hot";

    private Server server;

    abstract WebApplicationType stack();

    @RestController
    static class Api {
        static volatile CompletableFuture<String> held = new CompletableFuture<>();
        static final AtomicInteger holding = new AtomicInteger();

        @GetMapping({"/api/{name}", "/api/public/{name}", "/other"})
        String plain() {
            return "ok";
        }

        @GetMapping("/held")
        Mono<String> held() {
            holding.incrementAndGet();
            return Mono.fromFuture(held, true);
        }
    }

    @BeforeAll
    void start() {
        server = new Server(
                stack(),
                List.of(Api.class),
                "management.endpoint.resiliencechanges.access=unrestricted",
                "resilience.faults-allowed=true");
    }

    @AfterEach
    void rollBack() {
        assertThat(server.post(ENDPOINT, "{'rollbackTo':0}").statusCode()).isEqualTo(200);
    }

    @AfterAll
    void stop() {
        server.close();
    }

    private HttpResponse<String> post(String settings) {
        return server.post(ENDPOINT, "{'settings':'" + settings.replace("; ", "\\n") + "'}");
    }

    private void set(String settings) {
        HttpResponse<String> reply = post(settings);
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
    }

    private HttpResponse<String> reset(String key) {
        return server.post(ENDPOINT, "{'key':'" + key + "','reset':true}");
    }

    private List<Integer> statuses(String... paths) {
        return Stream.of(paths).map(path -> server.get(path).statusCode()).toList();
    }

    private List<String> metersOfHot() {
        return server.bean(MeterRegistry.class).getMeters().stream()
                .map(meter -> meter.getId().getTag("kind") + " " + meter.getId().getTag("name"))
                .filter(tags -> tags.endsWith("hot"))
                .distinct()
                .toList();
    }

    @Test
    void aRuleIsTriedInShadowEnforcedEditedAndRemovedWithoutATrace() {
        set(
                HOT
                        + "; rate-limits.hot.mode=shadow; http.rules.hot.priority=P3; http.rules.hot.timeout=20s; timeouts.http-hot.mode=shadow");
        assertThat(statuses("/api/a", "/api/a")).containsExactly(200, 200);
        assertThat(server.get("/actuator/resilience/rate-limits/hot").body())
                .contains("\"shadowed\":1", "HTTP rule hot");
        assertThat(metersOfHot()).containsExactlyInAnyOrder("rate-limits hot", "timeouts http-hot", "rules http-hot");
        assertThat(server.bean(Engine.class).overload().inUse()).isTrue();

        Engine engine = server.bean(Engine.class);
        List<WeakReference<?>> created = Stream.concat(engine.guards(), engine.sections())
                .filter(each -> each.key().endsWith("hot"))
                .<WeakReference<?>>map(WeakReference::new)
                .toList();

        reset("rate-limits.hot.mode");
        assertThat(statuses("/api/a", "/other")).containsExactly(429, 200);
        set("http.rules.hot.path=/other");
        assertThat(statuses("/api/a", "/other")).containsExactly(200, 429);

        assertThat(reset("rate-limits.hot").body()).contains("must exist for as long as a rule uses it");
        assertThat(reset("http.rules.hot.path").body()).contains("reset http.rules.hot.");
        assertThat(reset("http.rules.hot").statusCode()).isEqualTo(200);
        assertThat(statuses("/other")).containsExactly(200);
        assertThat(reset("rate-limits.hot").statusCode()).isEqualTo(200);
        assertThat(metersOfHot()).isEmpty();
        assertThat(server.get("/actuator/resilience").body()).doesNotContain("hot");
        assertThat(server.bean(Engine.class).overload().inUse()).isFalse();
        assertThat(server.bean(ChangeService.class).count()).isZero();
        assertThat(created).isNotEmpty();
        await().until(() -> {
            System.gc();
            return created.stream().allMatch(each -> each.get() == null);
        });
    }

    @Test
    void anExcludedPathIsLeftOutButIsNoWayAroundTheRule() {
        set(HOT + "; http.rules.hot.exclude=/api/public/**");
        assertThat(statuses("/api/a", "/api/public/a", "/api/a", "/api/public/../a", "/api/public/%2e%2e/a/b"))
                .containsExactly(200, 200, 429, 429, 429);

        server.post(ENDPOINT, "{'key':'http.rules.hot.exclude','add':'/api/b'}");
        assertThat(statuses("/api/a", "/api/b", "/api/public/a")).containsExactly(429, 200, 200);
        set("http.rules.hot.exclude=");
        assertThat(statuses("/api/b", "/api/public/a")).containsExactly(429, 429);
    }

    @Test
    void aNewKeyTakesEffectAtOnce() {
        set(HOT);
        assertThat(statuses("/api/a", "/api/a")).containsExactly(200, 429);
        set("rate-limits.hot.per=header:X-Key");
        assertThat(Stream.of("a", "b", "a")
                        .map(key -> server.send(server.request("/api/a").header("X-Key", key))
                                .statusCode()))
                .containsExactly(200, 200, 429);
    }

    @Test
    void aNewTimeoutEndsARequestAndOneInFlightOutlivesItsRule() {
        Api.held = new CompletableFuture<>();
        set("http.rules.hot.path=/held; http.rules.hot.timeout=100ms; http.rules.hot.priority=P1");
        assertThat(statuses("/held")).containsExactly(504);

        set("http.rules.hot.timeout=20s");
        Api.holding.set(0);
        CompletableFuture<HttpResponse<String>> inFlight = CompletableFuture.supplyAsync(() -> server.get("/held"));
        await().pollInterval(Duration.ofMillis(10)).until(() -> Api.holding.get() == 1);
        reset("http.rules.hot");
        Api.held.complete("done");
        assertThat(inFlight.join().body()).isEqualTo("done");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rate-limits.ops.rate=1/h; rate-limits.ops.per=ip",
                "rate-limits.ops.rate=100/s",
                "rate-limits.ops.rate=100/s; rate-limits.ops.per=user; rate-limits.ops.overrides.operator=1/d",
                "rate-limits.ops.rate=100/s; rate-limits.ops.per=ip; http.rules.ops.timeout=1ms"
            })
    void aRuleThatWouldLockItsSenderOutIsRefused(String settings) {
        HttpResponse<String> reply = post(settings + "; http.rules.ops.path=/actuator/**; http.rules.ops.limits=ops");
        assertThat(reply.statusCode()).isEqualTo(400);
        assertThat(reply.body()).contains("lock you out");
    }

    @Test
    void aRuleThatStillAdmitsTheOperatorIsAcceptedUntilItIsTightened() {
        set("rate-limits.all.rate=1/d; http.rules.all.path=/**; http.rules.all.limits=all");
        set(
                "rate-limits.ops.rate=100/s; rate-limits.ops.per=ip; http.rules.ops.path=/actuator/**; http.rules.ops.limits=ops");
        assertThat(post("rate-limits.ops.rate=1/h").body()).contains("lock you out");
        set("rate-limits.ops.rate=1/h; http.rules.ops.exclude=" + ENDPOINT);
        assertThat(statuses("/actuator/resilience", "/actuator/resilience")).endsWith(429);
    }
}
