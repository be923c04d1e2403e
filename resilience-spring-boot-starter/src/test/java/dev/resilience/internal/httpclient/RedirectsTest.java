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
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import org.springframework.boot.http.client.reactive.ClientHttpConnectorBuilder;
import org.springframework.boot.restclient.RestTemplateBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.InterceptingClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.JettyClientHttpRequestFactory;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.http.client.reactive.JettyClientHttpConnector;
import org.springframework.test.web.client.MockRestServiceServer;
import org.springframework.test.web.client.match.MockRestRequestMatchers;
import org.springframework.test.web.client.response.MockRestResponseCreators;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** One server plays two hosts: 127.0.0.1 is listed in propagate-to, and localhost is not. */
@ExtendWith(OutputCaptureExtension.class)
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
                    case "wrapped-jdk" ->
                        wrapped(ClientHttpRequestFactoryBuilder.jdk().build());
                    case "wrapped-apache" ->
                        wrapped(ClientHttpRequestFactoryBuilder.httpComponents().build());
                    case "wrapped-reactor" ->
                        wrapped(ClientHttpRequestFactoryBuilder.reactor().build());
                    case "hidden" ->
                        new InterceptingClientHttpRequestFactory(
                                ClientHttpRequestFactoryBuilder.jdk().build(), List.of());
                    default -> {
                        jetty.start();
                        yield new JettyClientHttpRequestFactory(jetty);
                    }
                });
    }

    private String web(URI uri, Consumer<WebClient.Builder> setUp) {
        return context.getBean(WebClient.Builder.class)
                .apply(setUp)
                .build()
                .get()
                .uri(uri)
                .retrieve()
                .bodyToMono(String.class)
                .block();
    }

    /** Spring Cloud's load balancer copies a request like this. */
    private static Mono<ClientResponse> rebuild(ClientRequest request, ExchangeFunction next) {
        return next.exchange(ClientRequest.create(request.method(), request.url())
                .headers(headers -> headers.addAll(request.headers()))
                .body(request.body())
                .build());
    }

    @SuppressWarnings("removal")
    private Callable<String> get(String kind, String path) {
        URI uri = uri("127.0.0.1", path);
        return () -> switch (kind) {
            case "webclient" -> web(uri).block();
            case "balanced-webclient" -> web(uri, builder -> builder.filter(RedirectsTest::rebuild));
            case "jetty-webclient" -> web(uri, builder -> builder.clientConnector(new JettyClientHttpConnector(jetty)));
            case "jdk-webclient" ->
                web(
                        uri,
                        builder -> builder.clientConnector(
                                ClientHttpConnectorBuilder.jdk().build()));
            case "apache-webclient" -> {
                try (var apache = ClientHttpConnectorBuilder.httpComponents().build()) {
                    yield web(uri, builder -> builder.clientConnector(apache));
                }
            }
            case "template" ->
                context.getBean(RestTemplateBuilder.class).build().getForObject(uri, String.class);
            default -> rest(kind).get().uri(uri).retrieve().body(String.class);
        };
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdk",
                "simple",
                "apache",
                "reactor",
                "template",
                "webclient",
                "balanced-webclient",
                "wrapped-jdk",
                "wrapped-apache",
                "wrapped-reactor"
            })
    void ourHeadersFollowARedirectToAListedHostAndNoOther(String kind) throws Exception {
        assertThat(caller.timed(get(kind, "/302/127.0.0.1/307/localhost/301/localhost/end")))
                .isEqualTo("ok");

        assertThat(seen).containsExactly("GET 1800+P1", "GET 1800+P1", "GET", "GET");
        assertThat(clock.timers()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"jetty", "jetty-webclient", "apache-webclient"})
    void aClientThatHidesTheNextHostSendsThemToTheFirstHostOnly(String kind) throws Exception {
        assertThat(caller.timed(get(kind, "/302/localhost/end"))).isEqualTo("ok");

        assertThat(seen).containsExactly("GET 1800+P1", "GET");
    }

    @ParameterizedTest
    @ValueSource(strings = {"hidden", "jdk-webclient"})
    void aClientThatCouldTakeThemAnywhereIsNotGivenThemAndOneWarningSaysSo(String kind, CapturedOutput log)
            throws Exception {
        assertThat(caller.timed(get(kind, "/302/localhost/end"))).isEqualTo("ok");
        assertThat(caller.timed(get(kind, "/end"))).isEqualTo("ok");

        assertThat(seen).containsExactly("GET", "GET", "GET");
        assertThat(log).containsOnlyOnce("The deadline and priority are not sent");
    }

    @Test
    void theApplicationsOwnApacheContextStillLearnsOfTheExchange() throws Exception {
        HttpClientContext own = HttpClientContext.create();
        var factory = ClientHttpRequestFactoryBuilder.httpComponents().build();
        factory.setHttpContextFactory((method, uri) -> own);

        caller.timed(() -> rest(factory)
                .get()
                .uri(uri("127.0.0.1", "/302/localhost/end"))
                .retrieve()
                .body(String.class));

        assertThat(seen).containsExactly("GET 1800+P1", "GET");
        assertThat(own.getRedirectLocations().getAll()).containsExactly(uri("localhost", "/end"));
        assertThat(own.getResponse().getCode()).isEqualTo(200);
    }

    @Test
    void theJdksConnectorSendsThemIfItFollowsNoRedirect() throws Exception {
        caller.timed(() -> web(
                uri("127.0.0.1", "/302/localhost/end"),
                builder -> builder.clientConnector(new JdkClientHttpConnector())));

        assertThat(seen).containsExactly("GET 1800+P1");
    }

    @Test
    void theApplicationsOwnCallbackStillSeesItsRequest() throws Exception {
        caller.timed(() -> web(
                uri("127.0.0.1", "/end"),
                builder -> builder.defaultRequest(
                        request -> request.httpRequest(hop -> hop.getHeaders().set("X-Own", "own")))));

        assertThat(seen).containsExactly("GET 1800+P1+own");
    }

    @Test
    void anyClientSendsThemIfEveryHostIsListed() throws IOException {
        var request = new InterceptingClientHttpRequestFactory(new JdkClientHttpRequestFactory(), List.of())
                .createRequest(uri("127.0.0.1", "/end"), HttpMethod.GET);
        request.getHeaders().set("Resilience-Priority", "P1");

        new Redirects(new ClientFields(), null).restrictHeaders(request, new OutgoingHeaders(List.of("*")));
        request.execute().close();

        assertThat(seen).containsExactly("GET P1");
    }

    @Test
    void aMockServerSeesThem() throws Exception {
        RestClient.Builder builder = context.getBean(RestClient.Builder.class);
        MockRestServiceServer mock = MockRestServiceServer.bindTo(builder).build();
        mock.expect(MockRestRequestMatchers.header("Resilience-Priority", "P1"))
                .andRespond(MockRestResponseCreators.withSuccess());

        caller.timed(() ->
                builder.build().get().uri(uri("127.0.0.1", "/end")).retrieve().body(String.class));

        mock.verify();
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
