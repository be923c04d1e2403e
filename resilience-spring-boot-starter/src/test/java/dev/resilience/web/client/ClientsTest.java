package dev.resilience.web.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.restclient.RestTemplateBuilder;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.http.client.BufferingClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.ReactorClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.test.web.client.MockRestServiceServer;
import org.springframework.test.web.client.match.MockRestRequestMatchers;
import org.springframework.test.web.client.response.MockRestResponseCreators;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.registry.HttpServiceGroup.ClientType;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.publisher.Mono;

@SpringBootTest(
        classes = ClientsTest.App.class,
        properties = {"spring.main.web-application-type=none", "resilience.http.propagate-to=127.0.0.*"})
@org.junit.jupiter.api.Timeout(value = 60, threadMode = org.junit.jupiter.api.Timeout.ThreadMode.SEPARATE_THREAD)
@SuppressWarnings("FutureReturnValueIgnored") // Not every test reads what the server was sent.
class ClientsTest {
    private static final String OK = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok";

    @Autowired
    ApplicationContext context;

    @Autowired
    ManualTime clock;

    @Autowired
    Caller caller;

    private ServerSocket server;

    interface Remote {
        @GetExchange
        String get(URI uri);
    }

    interface ReactiveRemote {
        @GetExchange
        Mono<String> get(URI uri);
    }

    @Configuration
    @EnableAutoConfiguration
    @Import({ManualTime.class, Caller.class})
    @ImportHttpServices(group = "blocking", types = Remote.class)
    @ImportHttpServices(group = "reactive", types = ReactiveRemote.class, clientType = ClientType.WEB_CLIENT)
    static class App {}

    static class Caller {
        @Degradable(priority = Priority.P1)
        @Timeout("2s")
        public String timed(Callable<String> work) throws Exception {
            return work.call();
        }

        @Timeout("2s")
        public Mono<String> reactive(Supplier<Mono<String>> work) {
            return work.get();
        }

        @CircuitBreaker(window = "1")
        public String breaking(Callable<String> work) throws Exception {
            return work.call();
        }

        @Retry(attempts = 2)
        public String retried(Callable<String> work) throws Exception {
            return work.call();
        }
    }

    @BeforeEach
    void listen() throws IOException {
        server = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
    }

    @AfterEach
    void close() throws IOException {
        server.close();
    }

    static List<String> clients() {
        return List.of(
                "jdk",
                "apache",
                "buffered",
                "reactor",
                "simple",
                "template",
                "interface",
                "webclient",
                "reactive-interface");
    }

    @SuppressWarnings("removal")
    private Callable<String> client(String kind, String host) {
        URI uri = URI.create("http://" + host + ":" + server.getLocalPort() + "/");
        return switch (kind) {
            case "jdk" -> rest(new JdkClientHttpRequestFactory(), uri);
            case "apache" -> rest(new HttpComponentsClientHttpRequestFactory(), uri);
            case "buffered" ->
                rest(new BufferingClientHttpRequestFactory(new HttpComponentsClientHttpRequestFactory()), uri);
            case "reactor" -> rest(new ReactorClientHttpRequestFactory(), uri);
            case "simple" -> rest(new SimpleClientHttpRequestFactory(), uri);
            case "template" ->
                () -> context.getBean(RestTemplateBuilder.class).build().getForObject(uri, String.class);
            case "interface" -> () -> context.getBean(Remote.class).get(uri);
            case "reactive-interface" ->
                () -> context.getBean(ReactiveRemote.class).get(uri).block();
            default -> () -> web(uri).block();
        };
    }

    private Mono<String> web(URI uri) {
        return context.getBean(WebClient.Builder.class)
                .build()
                .get()
                .uri(uri)
                .retrieve()
                .bodyToMono(String.class);
    }

    private Callable<String> rest(ClientHttpRequestFactory factory, URI uri) {
        RestClient client = context.getBean(RestClient.Builder.class)
                .clone()
                .requestFactory(factory)
                .build();
        return () -> client.get().uri(uri).retrieve().body(String.class);
    }

    /** Answers one request, and gives its headers. After a reply that stalls, it waits for the client to hang up. */
    private FutureTask<String> serve(String reply, boolean stall) {
        FutureTask<String> served = new FutureTask<>(() -> {
            try (Socket socket = server.accept()) {
                BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
                String headers = String.join(
                        "\n", in.lines().takeWhile(line -> !line.isEmpty()).toList());
                socket.getOutputStream().write(reply.getBytes(UTF_8));
                if (stall) {
                    Thread.sleep(50);
                    clock.advance(Duration.ofSeconds(2));
                    try {
                        assertThat(in.read()).isEqualTo(-1);
                    } catch (SocketException reset) {
                        assertThat(reset).hasMessageContaining("reset");
                    }
                }
                return headers.toLowerCase(Locale.ROOT);
            }
        });
        new Thread(served).start();
        return served;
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
