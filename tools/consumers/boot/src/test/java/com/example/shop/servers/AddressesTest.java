package com.example.shop.servers;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The test is the proxy, at 127.0.0.1. It appends a client's address to what that client wrote. A client at another
 * loopback address stands for one with a private address, since servers take both for proxies.
 */
class AddressesTest {
    private static final List<String> SERVERS =
            List.of("TomcatServlet", "JettyServlet", "NettyReactive", "TomcatReactive", "JettyReactive");
    private static final String OLD_NAME = "server.forward-headers-strategy=";
    private static final String NAME = App.BOOT_4 ? "server.request.header.forwarded.strategy=" : OLD_NAME;
    private static final String KUBERNETES = "spring.main.cloud-platform=kubernetes";
    private static final String FORWARDED_FOR = "X-Forwarded-For";

    private static App start(String server, String strategy, String proxies, String peers) {
        return new App(
                server,
                strategy,
                "resilience.rate-limits.each.rate=1/h",
                "resilience.rate-limits.each.per=ip",
                "resilience.http.rules.limited.path=/limited",
                "resilience.http.rules.limited.limits=each",
                "resilience.http.deny=ip:203.0.113.9, ip:127.0.0.64/28",
                "resilience.http.trusted-proxies=" + proxies,
                "resilience.http.trusted-peers=" + peers);
    }

    private static List<Integer> statuses(App app, String path, String... chains) {
        return Stream.of(chains)
                .map(chain -> app.get(path, FORWARDED_FOR, chain).statusCode())
                .toList();
    }

    /** A trusted peer that has no time left gets 504. */
    private static int hasty(App app, String chain) {
        return app.get("/open", FORWARDED_FOR, chain, "Resilience-Timeout-Ms", "0").statusCode();
    }

    private static void assertThatNoClientChoosesItsAddress(App app) {
        assertThat(statuses(app, "/limited", "198.51.100.1, 192.0.2.1", "198.51.100.2, 192.0.2.1", "198.51.100.1, 192.0.2.2"))
                .containsExactly(200, 429, 200);
        assertThat(app.get("/limited", FORWARDED_FOR, "198.51.100.3", FORWARDED_FOR, "192.0.2.1", "Forwarded", "for=198.51.100.4")
                        .statusCode())
                .isEqualTo(429);
        assertThat(statuses(app, "/open", "198.51.100.1, 203.0.113.9", "198.51.100.1, 127.0.0.65", "203.0.113.9, 192.0.2.1"))
                .containsExactly(403, 403, 200);
    }

    static Stream<Arguments> everyStrategy() {
        return SERVERS.stream().flatMap(server -> Stream.of(NAME + "none", NAME + "framework", KUBERNETES)
                .map(strategy -> Arguments.of(server, strategy)));
    }

    @ParameterizedTest
    @MethodSource("everyStrategy")
    void withAListOfProxiesOnlyTheyAreBelieved(String server, String strategy) {
        try (App app = start(server, strategy, "127.0.0.1", "127.0.0.9, 192.0.2.9")) {
            assertThatNoClientChoosesItsAddress(app);
            assertThat(statuses(app, "/limited", "198.51.100.5, 127.0.0.8", "198.51.100.6, 127.0.0.8"))
                    .containsExactly(200, 429);
            assertThat(List.of(hasty(app, "127.0.0.9, 127.0.0.8"), hasty(app, "192.0.2.9, 127.0.0.8"), hasty(app, "192.0.2.9")))
                    .containsOnly(200);
        }
    }

    static Stream<Arguments> behindAProxy() {
        return Stream.concat(
                SERVERS.stream().map(server -> Arguments.of(server, KUBERNETES)),
                Stream.of(
                        Arguments.of("NettyReactive", OLD_NAME + "native"),
                        Arguments.of("JettyServlet", NAME + (App.BOOT_4 ? "web-server" : "NATIVE"))));
    }

    @ParameterizedTest
    @MethodSource("behindAProxy")
    void withNoListPrivateAddressesAreProxiesButLendNoClientTheirTrust(String server, String strategy) {
        try (App app = start(server, strategy, "", "127.0.0.1")) {
            assertThatNoClientChoosesItsAddress(app);
            assertThat(app.get("/open", "Resilience-Timeout-Ms", "0").statusCode()).isEqualTo(504);
            assertThat(List.of(hasty(app, "192.0.2.1"), hasty(app, "127.0.0.1, 127.0.0.8")))
                    .containsOnly(200);
        }
    }

    static List<String> servlets() {
        return SERVERS.subList(0, 2);
    }

    @ParameterizedTest
    @MethodSource("servlets")
    void aGatewayInBothListsIsAPeerOnKubernetes(String server) {
        try (App app = start(server, KUBERNETES, "127.0.0.1", "127.0.0.1")) {
            assertThat(hasty(app, "192.0.2.1")).isEqualTo(504);
        }
    }
}
