package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Which proxies and headers are believed. The build "servers" in tools/consumers has every server and strategy. */
@ExtendWith(OutputCaptureExtension.class)
class ProxiesTest {
    private static final String FORWARDED_FOR = "X-Forwarded-For";

    private static Server limitedByAddress(WebApplicationType stack, String... settings) {
        return new Server(
                stack,
                List.of(RuledServer.Api.class),
                Stream.concat(
                                Stream.of(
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

    @Test
    void withNoListOfOursTomcatsOwnListOfProxiesHolds() {
        try (Server server = limitedByAddress(
                WebApplicationType.SERVLET,
                "spring.main.cloud-platform=kubernetes",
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
