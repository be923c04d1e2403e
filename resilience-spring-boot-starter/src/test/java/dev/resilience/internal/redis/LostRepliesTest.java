package dev.resilience.internal.redis;

import static dev.resilience.internal.redis.RedisServer.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.changes.Version;
import dev.resilience.testing.FaultyRelay;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.event.EventListener;

@ExtendWith(OutputCaptureExtension.class)
class LostRepliesTest {
    private static final String CHANGES = "/actuator/resiliencechanges";

    private static RedisServer redis;
    private static FaultyRelay relay;
    private static Server server;

    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    static class Audit {
        final List<Version> versions = new CopyOnWriteArrayList<>();

        @EventListener
        void on(Version version) {
            versions.add(version);
        }
    }

    @BeforeAll
    static void start() throws IOException {
        redis = new RedisServer();
        relay = new FaultyRelay(redis.port);
        server = new Server(
                WebApplicationType.SERVLET,
                List.of(Audit.class),
                "spring.data.redis.url=redis://127.0.0.1:" + relay.port(),
                "spring.application.name=shop",
                "resilience.store.type=redis",
                "resilience.redis.budget=1s",
                "management.endpoint.resiliencechanges.access=unrestricted");
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable part : new AutoCloseable[] {server, relay, redis}) {
            if (part != null) {
                part.close();
            }
        }
    }

    @BeforeEach
    void startWithNoChanges() {
        eventually(() -> server.post(CHANGES, "{'rollbackTo':0}").statusCode() == 200);
        server.bean(Audit.class).versions.clear();
    }

    @AfterEach
    void repairTheRelay() {
        relay.dropRequests(packet -> false);
        relay.dropReplies(packet -> false);
        ended.complete(true);
    }

    private static void setLevelWithUnknownOutcome() {
        HttpResponse<String> reply = server.post(CHANGES, "{'key':'degradation.level','value':'P1','reason':'lost'}");
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(504);
        assertThat(reply.body()).contains("is unknown").doesNotContain("is refused");
    }

    private static void assertSettled(CapturedOutput log, String outcome, String level) {
        eventually(() -> log.toString().contains("of [degradation.level]) is settled: " + outcome));
        eventually(() -> server.get("/actuator/degradation").body().contains("\"level\":\"" + level + "\""));
        assertThat(server.get(CHANGES).body()).doesNotContain("unconfirmed");
        assertThat(log).containsOnlyOnce("is unknown").containsOnlyOnce("is settled");
    }

    @Test
    void aChangeWhoseReplyIsSwallowedIsUnknownAndThenInForceAndAudited(CapturedOutput log) {
        relay.dropReplies(packet -> packet.contains("written") && ended.join());
        setLevelWithUnknownOutcome();
        assertSettled(log, "it was stored", "P1");
        List<Version> audited = server.bean(Audit.class).versions;
        eventually(() -> !audited.isEmpty());
        assertThat(audited).extracting(Version::reason).containsExactly("lost");
    }

    @Test
    void aChangeWhoseConnectionEndsBeforeItsReplyIsUnknownAndThenInForce(CapturedOutput log) {
        relay.dropNextReplyWith("written");
        setLevelWithUnknownOutcome();
        assertSettled(log, "it was stored", "P1");
    }

    @Test
    void aChangeThatNeverReachesRedisIsUnknownAndThenKnownNotToBeStored(CapturedOutput log) {
        relay.dropRequests(packet -> packet.contains("format: 2"));
        setLevelWithUnknownOutcome();
        assertSettled(log, "it was not stored", "none");
        assertThat(server.bean(Audit.class).versions).isEmpty();
    }
}
