package dev.resilience.internal.httpclient;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.DeadlineExceededException;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/** What breakers, retries and deadlines make of a dependency's refusal. */
@SuppressWarnings("FutureReturnValueIgnored") // Not every test reads what the server was sent.
class ClientRepliesTest extends Clients {
    private static String tooMany(String header) {
        return "HTTP/1.1 429 Too Many Requests\r\nConnection: close\r\nContent-Length: 0\r\n" + header + "\r\n\r\n";
    }

    @Test
    void aShedReplyCountsAgainstTheBreakerOnlyIfP0WasShed() {
        serve(tooMany("Resilience-Shed: P2"), false);
        assertThatThrownBy(() -> caller.breaking(client("jdk", "127.0.0.1")))
                .isInstanceOf(HttpClientErrorException.class);
        serve(tooMany("Resilience-Shed: P3"), false);
        assertThatThrownBy(() -> caller.breaking(client("webclient", "127.0.0.1")))
                .isInstanceOf(WebClientResponseException.class);
        serve(tooMany("Resilience-Shed: P0"), false);
        assertThatThrownBy(() -> caller.breaking(client("jdk", "127.0.0.1")))
                .isInstanceOf(HttpClientErrorException.class);
        assertThatThrownBy(() -> caller.breaking(() -> "")).isInstanceOf(CircuitOpenException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"apache", "wrapped"})
    void apacheRepeatsAnOrdinary429ButNotAShedRequest(String kind) throws Exception {
        FutureTask<String> refused = serve(tooMany("Retry-After: 1"), false);
        FutureTask<String> call = new FutureTask<>(() -> caller.timed(client(kind, "127.0.0.1")));
        new Thread(call).start();
        refused.get();
        serve(OK, false);
        assertThat(call.get()).isEqualTo("ok");

        serve(tooMany("Resilience-Shed: P1"), false);
        assertThatThrownBy(() -> caller.timed(client(kind, "127.0.0.1"))).isInstanceOf(HttpClientErrorException.class);
    }

    @Test
    void aRetryWaitsAsLongAsTheDependencyAsks() throws Exception {
        serve(tooMany("Retry-After: 3"), false);
        FutureTask<String> call = new FutureTask<>(() -> caller.retried(client("jdk", "127.0.0.1")));
        new Thread(call).start();
        while (clock.timers() == 0) {
            Thread.sleep(1);
        }
        serve(OK, false);
        clock.advance(Duration.ofMillis(2999));
        assertThat(clock.timers()).isOne();
        clock.advance(Duration.ofMillis(1));
        assertThat(call.get()).isEqualTo("ok");
    }

    @ParameterizedTest
    @CsvSource({"6", "99999999999999999999999", "'Fri, 31 Dec 9999 23:59:59 GMT'"})
    void aWaitBeyondTheLongestBackoffEndsTheRetries(String retryAfter) {
        serve(tooMany("Retry-After: " + retryAfter), false);
        assertThatThrownBy(() -> caller.retried(client("webclient", "127.0.0.1")))
                .isInstanceOf(WebClientResponseException.class);
    }

    private static String outOfTime(int millis) {
        return "HTTP/1.1 504 Gateway Timeout\r\nConnection: close\r\nContent-Length: 0\r\nResilience-Ran-Out-Ms: "
                + millis + "\r\n\r\n";
    }

    @ParameterizedTest
    @ValueSource(strings = {"jdk", "webclient"})
    void aServiceThatUsedUpTheTimeWeSentEndsOurDeadlineAndNoOtherDoes(String kind) {
        serve(outOfTime(1800), false);
        assertThatThrownBy(() -> caller.timed(client(kind, "127.0.0.1"))).isInstanceOf(DeadlineExceededException.class);
        serve(outOfTime(900), false);
        assertThatThrownBy(() -> caller.timed(client(kind, "127.0.0.1")))
                .isInstanceOfAny(HttpServerErrorException.class, WebClientResponseException.class);
    }
}
