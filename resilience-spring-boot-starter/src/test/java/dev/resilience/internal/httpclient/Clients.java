package dev.resilience.internal.httpclient;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.URI;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.restclient.RestTemplateBuilder;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.http.client.BufferingClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.ReactorClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.http.client.support.HttpRequestWrapper;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.registry.HttpServiceGroup.ClientType;
import org.springframework.web.service.registry.ImportHttpServices;
import reactor.core.publisher.Mono;

/** Each kind of HTTP client, guards to call it in, and a server that answers as it is told. */
@SpringBootTest(
        classes = Clients.App.class,
        properties = {"spring.main.web-application-type=none", "resilience.http.propagate-to=127.0.0.*"})
@org.junit.jupiter.api.Timeout(value = 60, threadMode = org.junit.jupiter.api.Timeout.ThreadMode.SEPARATE_THREAD)
abstract class Clients {
    static final String OK = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok";

    @Autowired
    ApplicationContext context;

    @Autowired
    ManualTime clock;

    @Autowired
    Caller caller;

    ServerSocket server;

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

    @SuppressWarnings("removal")
    Callable<String> client(String kind, String host) {
        URI uri = URI.create("http://" + host + ":" + server.getLocalPort() + "/");
        return switch (kind) {
            case "jdk" -> rest(new JdkClientHttpRequestFactory(), uri);
            case "apache" -> rest(new HttpComponentsClientHttpRequestFactory(), uri);
            case "buffered" ->
                rest(new BufferingClientHttpRequestFactory(new HttpComponentsClientHttpRequestFactory()), uri);
            case "wrapped" -> rest(wrapped(new HttpComponentsClientHttpRequestFactory()), uri);
            case "reactor" -> rest(new ReactorClientHttpRequestFactory(), uri);
            case "simple" -> rest(new SimpleClientHttpRequestFactory(), uri);
            case "own-builder" -> rest(ownBuilder(), uri);
            case "template" ->
                () -> context.getBean(RestTemplateBuilder.class).build().getForObject(uri, String.class);
            case "interface" -> () -> context.getBean(Remote.class).get(uri);
            case "reactive-interface" ->
                () -> context.getBean(ReactiveRemote.class).get(uri).block();
            default -> () -> web(uri).block();
        };
    }

    /** The application's own wrapper, around a buffering one. */
    static ClientHttpRequestFactory wrapped(ClientHttpRequestFactory factory) {
        class Own extends HttpRequestWrapper implements ClientHttpRequest {
            Own(ClientHttpRequest request) {
                super(request);
            }

            @Override
            public OutputStream getBody() throws IOException {
                return ((ClientHttpRequest) getRequest()).getBody();
            }

            @Override
            public ClientHttpResponse execute() throws IOException {
                return ((ClientHttpRequest) getRequest()).execute();
            }
        }
        return (uri, method) -> new Own(new BufferingClientHttpRequestFactory(factory).createRequest(uri, method));
    }

    Mono<String> web(URI uri) {
        return context.getBean(WebClient.Builder.class)
                .build()
                .get()
                .uri(uri)
                .retrieve()
                .bodyToMono(String.class);
    }

    /** What becomes of a bean that is declared as {@code RestClient.builder()}, as load balancing asks for. */
    private RestClient.Builder ownBuilder() {
        return (RestClient.Builder) context.getAutowireCapableBeanFactory().initializeBean(RestClient.builder(), "own");
    }

    private Callable<String> rest(ClientHttpRequestFactory factory, URI uri) {
        return rest(context.getBean(RestClient.Builder.class).clone().requestFactory(factory), uri);
    }

    private Callable<String> rest(RestClient.Builder builder, URI uri) {
        RestClient client = builder.build();
        return () -> client.get().uri(uri).retrieve().body(String.class);
    }

    /** Answers one request, and gives its headers. After a reply that stalls, it waits for the client to hang up. */
    FutureTask<String> serve(String reply, boolean stall) {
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
}
