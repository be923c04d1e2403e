package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Server;
import dev.resilience.internal.support.HeaderNames;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.catalina.valves.RemoteIpValve;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.boot.reactor.netty.autoconfigure.actuate.web.server.NettyReactiveManagementContextAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.tomcat.reactive.TomcatReactiveWebServerFactory;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.boot.web.server.servlet.ServletWebServerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import reactor.netty.http.server.ProxyProtocolSupportType;

/** Which proxies and headers are believed. The build "servers" in tools/consumers has every server and strategy. */
@ExtendWith(OutputCaptureExtension.class)
class ProxiesTest {
    private static final String FORWARDED_FOR = "X-Forwarded-For";
    private static final String KUBERNETES = "spring.main.cloud-platform=kubernetes";
    private static final String CHANGES = "/actuator/resiliencechanges";

    private static Server limitedByAddress(WebApplicationType stack, String... settings) {
        return new Server(
                stack,
                List.of(RuledServer.Api.class),
                Stream.concat(
                                Stream.of(
                                        "spring.reactor.netty.shutdown-quiet-period=0s",
                                        "resilience.rate-limits.each.rate=1/h",
                                        "resilience.rate-limits.each.per=ip",
                                        "resilience.http.rules.all.path=/**",
                                        "resilience.http.rules.all.limits=each"),
                                Stream.of(settings))
                        .toArray(String[]::new));
    }

    private static int status(Server server, String... headers) {
        return server.send(server.request("/open").headers(headers)).statusCode();
    }

    private static List<Integer> statuses(Server server, String header, String... values) {
        return Stream.of(values).map(value -> status(server, header, value)).toList();
    }

    private static List<String> warnings(CapturedOutput log) {
        return log.getAll()
                .lines()
                .filter(line -> line.contains("share one allowance"))
                .toList();
    }

    @Test
    void aProxyThatIsNotTrustedIsReportedOnceWithTheSettingToChange(CapturedOutput log) {
        try (Server server = limitedByAddress(WebApplicationType.SERVLET)) {
            server.get("/actuator/health");
            assertThat(warnings(log)).isEmpty();

            assertThat(statuses(server, FORWARDED_FOR, "192.0.2.1", "192.0.2.2", "192.0.2.3"))
                    .containsExactly(200, 429, 429);
            assertThat(warnings(log))
                    .singleElement()
                    .asString()
                    .contains("WARN", "127.0.0.1", FORWARDED_FOR, "resilience.http.trusted-proxies");
        }
    }

    @Test
    void nothingIsReportedWhereNothingCountsByAddress(CapturedOutput log) {
        try (Server server = new Server(WebApplicationType.REACTIVE, List.of())) {
            assertThat(status(server, FORWARDED_FOR, "192.0.2.1")).isEqualTo(404);
            assertThat(warnings(log)).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            REACTIVE | server.request.header.forwarded.strategy=WEB_SERVER | X-Forwarded-For |
            REACTIVE | server.request.header.forwarded.strategy=framework resilience.http.trusted-proxies=127.0.0.1 | X-Forwarded-For |
            REACTIVE | server.request.header.forwarded.naming=rfc-7239 spring.main.cloud-platform=kubernetes | Forwarded | for=
            SERVLET  | server.tomcat.remoteip.remote-ip-header=X-Real-IP | X-Real-IP |
            SERVLET  | server.tomcat.remoteip.remote-ip-header=X-Real-IP resilience.http.trusted-proxies=127.0.0.1 | X-Real-IP |
            """)
    void onlyTheHeaderThatTheProxyWritesIsRead(
            WebApplicationType stack, String settings, String header, String prefix, CapturedOutput log) {
        String start = prefix == null ? "" : prefix;
        String other = header.equals(FORWARDED_FOR) ? "X-Real-IP" : FORWARDED_FOR;
        try (Server server = limitedByAddress(stack, settings.split(" ", -1))) {
            assertThat(List.of(
                            status(server, header, start + "192.0.2.1", other, "198.51.100.1"),
                            status(server, header, start + "192.0.2.2", other, "198.51.100.1"),
                            status(server, header, start + "192.0.2.3," + start + "192.0.2.1", other, "198.51.100.2")))
                    .containsExactly(200, 200, 429);
            assertThat(warnings(log)).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void anAddressIsExemptOnlyOnceTheProxiesAreNamed(WebApplicationType stack) {
        String allow = "resilience.http.allow=ip:192.0.2.1";
        assertThatThrownBy(() -> limitedByAddress(stack, KUBERNETES, allow).close())
                .hasStackTraceContaining("http.allow exempts an address")
                .hasStackTraceContaining("resilience.http.trusted-proxies");

        try (Server server = limitedByAddress(stack, KUBERNETES, allow, "resilience.http.trusted-proxies=127.0.0.1")) {
            String posing = "192.0.2.1, 127.0.0.8";
            assertThat(statuses(server, FORWARDED_FOR, "192.0.2.1", "192.0.2.1", posing, posing))
                    .containsExactly(200, 200, 200, 429);
        }
    }

    /** A private client that writes the header looks exactly like a second proxy, so only a list can tell them apart. */
    @ParameterizedTest
    @CsvSource({"'', 200, true", "127.0.0.1, 429, false"})
    void startUpWarnsIfAPrivateClientCanChooseTheAddressOfItsLimit(
            String proxies, int second, boolean warns, CapturedOutput log) {
        try (Server server = limitedByAddress(
                WebApplicationType.SERVLET, KUBERNETES, "resilience.http.trusted-proxies=" + proxies)) {
            assertThat(statuses(server, FORWARDED_FOR, "192.0.2.1, 127.0.0.8", "192.0.2.2, 127.0.0.8"))
                    .containsExactly(200, second);
            assertThat(log.getAll().contains("Limits or lists here depend on addresses"))
                    .isEqualTo(warns);
        }
    }

    @ParameterizedTest
    @CsvSource({"user:ann, false", "192.0.2.7, true"})
    void withOnlyLimitsPerUserStartUpWarnsOnlyIfAnAddressIsDenied(String denied, boolean warns, CapturedOutput log) {
        new Server(
                        WebApplicationType.SERVLET,
                        List.of(),
                        KUBERNETES,
                        "resilience.rate-limits.each.rate=1/h",
                        "resilience.rate-limits.each.per=user",
                        "resilience.http.rules.all.path=/**",
                        "resilience.http.rules.all.limits=each",
                        "resilience.http.deny=" + denied)
                .close();
        assertThat(log.getAll().contains("Limits or lists here depend on addresses"))
                .isEqualTo(warns);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SERVLET  | server.tomcat.remoteip.internal-proxies=127.0.0.1/32 | false
            SERVLET  | server.tomcat.remoteip.internal-proxies=.* | true
            SERVLET  | server.tomcat.remoteip.internal-proxies=0.0.0.0/0 | true
            REACTIVE | server.tomcat.remoteip.internal-proxies=127.0.0.1/32 | true
            """)
    void startUpDoesNotWarnIfTomcatListsTheProxies(
            WebApplicationType stack, String setting, boolean warns, CapturedOutput log) {
        limitedByAddress(stack, KUBERNETES, setting).close();
        assertThat(log.getAll().contains("Limits or lists here depend on addresses"))
                .isEqualTo(warns);
    }

    @Test
    void aPrivateClientCannotChooseItsAddressIfTomcatListsTheProxies() {
        try (Server server = limitedByAddress(
                WebApplicationType.SERVLET, KUBERNETES, "server.tomcat.remoteip.internal-proxies=127.0.0.1/32")) {
            assertThat(statuses(server, FORWARDED_FOR, "192.0.2.1, 127.0.0.8", "192.0.2.2, 127.0.0.8", "192.0.2.3"))
                    .containsExactly(200, 429, 200);
        }
    }

    @Test
    void withNoProxiesNamedAChangeCanDenyAnAddressButNotExemptOne() {
        try (Server server = limitedByAddress(
                WebApplicationType.SERVLET, KUBERNETES, "management.endpoint.resiliencechanges.access=unrestricted")) {
            HttpResponse<String> refused = server.post(CHANGES, "{'key':'http.allow','value':'ip:192.0.2.1'}");
            assertThat(refused.statusCode()).isEqualTo(400);
            assertThat(refused.body()).contains("resilience.http.trusted-proxies");
            assertThat(List.of(
                            server.post(CHANGES, "{'key':'http.allow','value':'user:ann'}")
                                    .statusCode(),
                            server.post(CHANGES, "{'key':'http.deny','value':'ip:192.0.2.1'}")
                                    .statusCode()))
                    .containsOnly(200);
        }
    }

    @Test
    void aPrivateClientCannotHideInAChainThatTomcatReadsOtherwise() {
        try (Server server = new Server(
                WebApplicationType.SERVLET,
                List.of(RuledServer.Api.class),
                KUBERNETES,
                "resilience.http.trusted-peers=127.0.0.0/29")) {
            String longChain = "127.0.0.3, ".repeat(40);
            assertThat(Stream.of(
                                    "127.0.0.2",
                                    "127.0.0.3, 127.0.0.2:80",
                                    "127.0.0.2, " + longChain.substring(0, longChain.length() - 2),
                                    "127.0.0.1, " + longChain + "127.0.0.3")
                            .map(written ->
                                    status(server, FORWARDED_FOR, written + ", 127.0.0.8", HeaderNames.TIMEOUT, "0")))
                    .containsOnly(200);
            assertThat(status(server, FORWARDED_FOR, "127.0.0.2", HeaderNames.TIMEOUT, "0"))
                    .isEqualTo(504);
        }
    }

    @EnableAutoConfiguration(exclude = NettyReactiveManagementContextAutoConfiguration.class)
    static class WebFluxOnTomcat {
        @Bean
        TomcatReactiveWebServerFactory tomcat() {
            return new TomcatReactiveWebServerFactory();
        }
    }

    @Test
    void aManagementPortOnTomcatReadsAddressesAsTheMainPortDoes() throws Exception {
        try (ConfigurableApplicationContext app = new SpringApplicationBuilder(WebFluxOnTomcat.class)
                .web(WebApplicationType.REACTIVE)
                .properties(
                        KUBERNETES,
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "management.server.port=0",
                        "management.server.address=127.0.0.1",
                        "resilience.http.trusted-proxies=127.0.0.1",
                        "resilience.http.deny=ip:127.0.0.8")
                .run()) {
            URI health = URI.create("http://127.0.0.1:" + app.getEnvironment().getProperty("local.management.port")
                    + "/actuator/health");
            HttpRequest request = HttpRequest.newBuilder(health)
                    .header(FORWARDED_FOR, "192.0.2.1, 127.0.0.8")
                    .build();

            assertThat(HttpClient.newHttpClient()
                            .send(request, HttpResponse.BodyHandlers.ofString())
                            .body())
                    .contains("denied");
        }
    }

    /** As for a WAR, the valve is in a Tomcat that has none of ours. */
    static class Container {
        @Bean
        static ServletWebServerFactory container(Environment environment) {
            RemoteIpValve valve = new RemoteIpValve();
            valve.setInternalProxies(environment.getProperty("internal-proxies", valve.getInternalProxies()));
            TomcatServletWebServerFactory tomcat = new TomcatServletWebServerFactory(0);
            tomcat.setAddress(InetAddress.getLoopbackAddress());
            tomcat.addEngineValves(valve);
            return initializers -> tomcat.getWebServer(initializers);
        }
    }

    @Test
    void behindAContainersOwnValveTrustNeedsItsProxiesNamed() {
        List<Class<?>> beans = List.of(Container.class, RuledServer.Api.class);
        String peers = "resilience.http.trusted-peers=127.0.0.9";
        String allow = "resilience.http.allow=ip:127.0.0.9";
        assertThatThrownBy(() -> new Server(WebApplicationType.SERVLET, beans, peers, allow).close())
                .hasStackTraceContaining("http.trusted-peers trusts an address")
                .hasStackTraceContaining("http.allow exempts an address")
                .hasStackTraceContaining("internalProxies");

        try (Server server =
                new Server(WebApplicationType.SERVLET, beans, peers, allow, "internal-proxies=127.0.0.1/32")) {
            assertThat(Stream.of("127.0.0.9", "127.0.0.9, 127.0.0.8")
                            .map(chain -> status(server, FORWARDED_FOR, chain, HeaderNames.TIMEOUT, "0")))
                    .containsExactly(504, 200);
        }
    }

    static class ProxyProtocol {
        @Bean
        static WebServerFactoryCustomizer<NettyReactiveWebServerFactory> proxyProtocol() {
            return netty -> netty.addServerCustomizers(server -> server.proxyProtocol(ProxyProtocolSupportType.ON));
        }
    }

    /** The test is the load balancer. The request has no time left, which gets a trusted peer 504. */
    private static int throughBalancer(Server server, String client) {
        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(),
                server.request("/").build().uri().getPort())) {
            socket.setSoTimeout(30_000);
            String request = "PROXY TCP4 " + client + " 127.0.0.1 4711 80\r\n"
                    + "GET /open HTTP/1.1\r\nHost: localhost\r\nResilience-Timeout-Ms: 0\r\n\r\n";
            socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
            return Integer.parseInt(
                    new String(socket.getInputStream().readNBytes(12), StandardCharsets.US_ASCII), 9, 12, 10);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            127.0.0.1 | 200 429 200 504 200 200
            127.0.0.2 | 200 429 429 429 429 429
            ''        | 200 429 200 504 200 429
            """)
    void theProxyProtocolNamesTheClientIfItsSenderIsAProxy(String proxies, String expected) {
        try (Server server = new Server(
                WebApplicationType.REACTIVE,
                List.of(ProxyProtocol.class, RuledServer.Api.class),
                "spring.reactor.netty.shutdown-quiet-period=0s",
                "resilience.rate-limits.each.rate=1/h",
                "resilience.rate-limits.each.per=ip",
                "resilience.http.rules.all.path=/**",
                "resilience.http.rules.all.limits=each",
                "resilience.http.allow=ip:192.0.2.7",
                "resilience.http.trusted-peers=127.0.0.1, 192.0.2.9",
                "resilience.http.trusted-proxies=" + proxies)) {
            assertThat(IntStream.of(1, 1, 2, 9, 7, 7).mapToObj(host -> "" + throughBalancer(server, "192.0.2." + host)))
                    .containsExactly(expected.split(" ", -1));
        }
    }

    @Test
    void withNoListOfOursTomcatsOwnListOfProxiesHolds() {
        try (Server server = limitedByAddress(
                WebApplicationType.SERVLET,
                KUBERNETES,
                "server.tomcat.remoteip.internal-proxies=127.0.0.1/32,198.51.100.0/24")) {
            assertThat(statuses(
                            server,
                            FORWARDED_FOR,
                            "192.0.2.1, 198.51.100.1",
                            "192.0.2.2, 198.51.100.1",
                            "192.0.2.1, 198.51.100.2",
                            "192.0.2.3, 127.0.0.8",
                            "192.0.2.4, 127.0.0.8"))
                    .containsExactly(200, 200, 429, 200, 429);
        }
    }
}
