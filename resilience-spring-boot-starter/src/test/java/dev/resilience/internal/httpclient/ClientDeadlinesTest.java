package dev.resilience.internal.httpclient;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.DeadlineExceededException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.restclient.RestTemplateBuilder;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.test.web.client.MockRestServiceServer;
import org.springframework.test.web.client.match.MockRestRequestMatchers;
import org.springframework.test.web.client.response.MockRestResponseCreators;
import org.springframework.web.client.RestClient;
import reactor.core.publisher.Mono;

/** Clients end at the deadline, and tell the next service of it. */
class ClientDeadlinesTest extends Clients {
    static List<String> clients() {
        return List.of(
                "jdk",
                "apache",
                "buffered",
                "wrapped",
                "own-builder",
                "reactor",
                "simple",
                "template",
                "interface",
                "webclient",
                "reactive-interface");
    }

    @ParameterizedTest
    @MethodSource("clients")
    void theTimeLeftAndThePriorityGoToListedHostsOnly(String kind) throws Exception {
        FutureTask<String> listed = serve(OK, false);
        assertThat(caller.timed(client(kind, "127.0.0.1"))).isEqualTo("ok");
        assertThat(listed.get()).contains("resilience-timeout-ms: 1800", "resilience-priority: p1");

        FutureTask<String> other = serve(OK, false);
        assertThat(caller.timed(client(kind, "localhost"))).isEqualTo("ok");
        assertThat(other.get()).doesNotContain("resilience-");
        assertThat(clock.timers()).isZero();
    }

    @ParameterizedTest
    @MethodSource("clients")
    void aCallWithNoReplyEndsAndItsConnectionCloses(String kind) throws Exception {
        endsAtTheDeadline(kind, "");
    }

    @ParameterizedTest
    @MethodSource("clients")
    void aStalledBodyEndsAndItsConnectionCloses(String kind) throws Exception {
        endsAtTheDeadline(kind, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n");
    }

    private void endsAtTheDeadline(String kind, String reply) throws Exception {
        FutureTask<String> served = serve(reply, true);
        assertThatThrownBy(() -> caller.timed(client(kind, "127.0.0.1"))).isInstanceOf(DeadlineExceededException.class);
        assertThat(Thread.interrupted()).isFalse();
        assertThat(served.get()).startsWith("get /");
    }

    @Test
    void aWebClientFindsTheDeadlineInItsSubscribersContext() throws Exception {
        FutureTask<String> served = serve(OK, false);
        URI uri = URI.create("http://127.0.0.1:" + server.getLocalPort());
        assertThat(caller.reactive(() -> Mono.delay(Duration.ofMillis(1)).then(web(uri)))
                        .block())
                .isEqualTo("ok");
        assertThat(served.get()).contains("resilience-timeout-ms: 1800");
    }

    @Test
    @SuppressWarnings("removal")
    void aTemplatesFactoryKeepsItsType() {
        assertThat(context.getBean(RestTemplateBuilder.class)
                        .requestFactory(() -> new SimpleClientHttpRequestFactory())
                        .build()
                        .getRequestFactory())
                .isInstanceOf(SimpleClientHttpRequestFactory.class);
    }

    @Test
    void aMockServerSeesTheRequestAndItsBody() throws Exception {
        RestClient.Builder builder = context.getBean(RestClient.Builder.class);
        MockRestServiceServer mock = MockRestServiceServer.bindTo(builder).build();
        mock.expect(MockRestRequestMatchers.content().string("order"))
                .andRespond(MockRestResponseCreators.withSuccess().body("ok"));
        assertThat(caller.timed(() ->
                        builder.build().post().uri("/").body("order").retrieve().body(String.class)))
                .isEqualTo("ok");
        mock.verify();
    }
}
