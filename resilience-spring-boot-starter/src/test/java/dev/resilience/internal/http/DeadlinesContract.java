package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.Test;

/** The deadlines of rules and peers, on each web stack. */
abstract class DeadlinesContract extends RuledServer {
    @Test
    void aRulesTimeoutEndsTheRequestAndTheMostSpecificPathWins() {
        HttpResponse<String> reply = server.get("/timed/hang");

        assertThat(reply.statusCode()).isEqualTo(504);
        assertThat(reply.body()).contains("http-timed", "800 ms");
        assertThat(server.get("/timed/long/hang").body()).isEqualTo("late");
    }

    @Test
    void aStreamThatHasBegunOutlivesTheTimeout() {
        assertThat(server.get("/timed/stream").body()).contains("first", "last");
    }

    @Test
    void aPeersDeadlineEndsTheRequestAndNeverCountsAgainstABreaker() {
        for (int i = 0; i < 2; i++) {
            assertThat(status(server.request("/never").header("Resilience-Timeout-Ms", "100")))
                    .isEqualTo(504);
        }
        assertThat(Apps.count(server.bean(Engine.class), Kind.CIRCUIT_BREAKER, "partner", "failure"))
                .isZero();
    }

    @Test
    void aRequestWhoseTimeIsGoneIsAnsweredWithoutWorkOrCharge() {
        String address = newAddress();
        int before = Api.calls.get();

        assertThat(statuses(3, from(address, "/ip/a").header("Resilience-Timeout-Ms", "0")))
                .containsOnly(504);
        assertThat(Api.calls).hasValue(before);
        assertThat(statuses(2, from(address, "/ip/a").header("Resilience-Timeout-Ms", "soon")))
                .containsOnly(200);
    }
}
