package dev.resilience.internal.httpclient;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import org.springframework.boot.restclient.RestTemplateBuilder;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.JettyClientHttpRequestFactory;
import org.springframework.http.client.reactive.JettyClientHttpConnector;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;

/** One server plays two hosts: 127.0.0.1 is listed in propagate-to, and localhost is not. */
class RedirectsTest extends Clients {
    private final List<String> seen = new CopyOnWriteArrayList<>();
    private final org.eclipse.jetty.client.HttpClient jetty = new org.eclipse.jetty.client.HttpClient();
    private HttpServer hosts;

    @BeforeEach
    void startHosts() throws IOException {
        hosts = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        hosts.createContext("/", this::answer);
        hosts.start();
    }

    @AfterEach
    void stopHosts() throws Exception {
        jetty.stop();
        hosts.stop(0);
    }

    /** The path /302/localhost/rest redirects to /rest on localhost, and /loop to itself. */
    private void answer(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        seen.add(String.join(
                        " ",
                        exchange.getRequestMethod(),
                        String.join(
                                "+",
                                Stream.of("Resilience-Timeout-Ms", "Resilience-Priority", "Authorization", "X-Own")
                                        .map(exchange.getRequestHeaders()::getFirst)
                                        .filter(value -> value != null)
                                        .toList()),
                        new String(exchange.getRequestBody().readAllBytes(), UTF_8))
                .strip());
        String[] parts = path.split("/", 4);
        if (parts.length == 4) {
            exchange.getResponseHeaders()
                    .set("Location", uri(parts[2], "/" + parts[3]).toString());
            exchange.sendResponseHeaders(Integer.parseInt(parts[1]), -1);
        } else if (path.equals("/loop")) {
            exchange.getResponseHeaders().set("Location", path);
            exchange.sendResponseHeaders(302, -1);
        } else {
            exchange.sendResponseHeaders(200, 2);
            exchange.getResponseBody().write("ok".getBytes(UTF_8));
        }
        exchange.close();
    }

    private URI uri(String host, String path) {
        return URI.create("http://" + host + ":" + hosts.getAddress().getPort() + path);
    }

    private RestClient rest(ClientHttpRequestFactory factory) {
        return context.getBean(RestClient.Builder.class).requestFactory(factory).build();
    }

    /** Boot's clients follow redirects by default. */
    private RestClient rest(String kind) throws Exception {
        return rest(
                switch (kind) {
                    case "jdk" -> ClientHttpRequestFactoryBuilder.jdk().build();
                    case "simple" -> ClientHttpRequestFactoryBuilder.simple().build();
                    case "apache" ->
                        ClientHttpRequestFactoryBuilder.httpComponents().build();
                    case "reactor" -> ClientHttpRequestFactoryBuilder.reactor().build();
                    default -> {
                        jetty.start();
                        yield new JettyClientHttpRequestFactory(jetty);
                    }
                });
    }

    @SuppressWarnings("removal")
    private Callable<String> get(String kind, String path) {
        URI uri = uri("127.0.0.1", path);
        return () -> switch (kind) {
            case "webclient" -> web(uri).block();
            case "jetty-webclient" ->
                context.getBean(WebClient.Builder.class)
                        .clientConnector(new JettyClientHttpConnector(jetty))
                        .build()
                        .get()
                        .uri(uri)
                        .retrieve()
                        .bodyToMono(String.class)
                        .block();
            case "template" ->
                context.getBean(RestTemplateBuilder.class).build().getForObject(uri, String.class);
            default -> rest(kind).get().uri(uri).retrieve().body(String.class);
        };
    }

    @ParameterizedTest
    @ValueSource(strings = {"jdk", "simple", "apache", "reactor", "template", "webclient"})
    void ourHeadersFollowARedirectToAListedHostAndNoOther(String kind) throws Exception {
        assertThat(caller.timed(get(kind, "/302/127.0.0.1/307/localhost/301/localhost/end")))
                .isEqualTo("ok");

        assertThat(seen).containsExactly("GET 1800+P1", "GET 1800+P1", "GET", "GET");
        assertThat(clock.timers()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"jetty", "jetty-webclient"})
    void jettySendsThemToTheFirstHostOnly(String kind) throws Exception {
        assertThat(caller.timed(get(kind, "/302/localhost/end"))).isEqualTo("ok");

        assertThat(seen).containsExactly("GET 1800+P1", "GET");
    }

    @ParameterizedTest
    @CsvSource({
        "POST, 301, localhost, GET own",
        "POST, 302, 127.0.0.1, GET 1800+P1+secret+own",
        "PUT, 302, localhost, PUT own order",
        "PUT, 303, localhost, GET own",
        "POST, 307, localhost, POST own order",
        "POST, 308, 127.0.0.1, POST 1800+P1+secret+own order"
    })
    void inPlaceOfTheJdkWeKeepTheMethodAndBodyAsItWouldAndCredentialsStayWithTheirOrigin(
            String method, int status, String host, String expected) throws Exception {
        RestClient client = rest("jdk");

        assertThat(caller.timed(() -> client.method(HttpMethod.valueOf(method))
                        .uri(uri("127.0.0.1", "/" + status + "/" + host + "/end"))
                        .header("Authorization", "secret")
                        .header("X-Own", "own")
                        .body("order")
                        .retrieve()
                        .body(String.class)))
                .isEqualTo("ok");
        assertThat(seen).containsExactly(method + " 1800+P1+secret+own order", expected);
    }

    @Test
    void aClientThatFollowsNoRedirectStillDoesNot() throws Exception {
        RestClient client = rest(new JdkClientHttpRequestFactory(HttpClient.newHttpClient()));

        assertThat(caller.timed(() -> client.get()
                        .uri(uri("127.0.0.1", "/302/localhost/end"))
                        .retrieve()
                        .toBodilessEntity()
                        .getStatusCode()
                        .toString()))
                .startsWith("302");
        assertThat(seen).hasSize(1);
    }

    @Test
    void aLoopOfRedirectsEndsWithAnError() {
        assertThatThrownBy(() -> caller.timed(get("simple", "/loop"))).hasMessageContaining("redirected more than 20");
    }
}
