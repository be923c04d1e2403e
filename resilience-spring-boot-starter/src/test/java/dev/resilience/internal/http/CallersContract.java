package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.resilience.Server;
import dev.resilience.core.Resilience;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Who a caller is taken to be, and the lists and canaries that rest on it, on each web stack. */
abstract class CallersContract extends RuledServer {
    @Test
    void whatAClientPutsBeforeTheProxysEntryDoesNotChangeItsAddress() {
        String real = newAddress();
        assertThat(IntStream.range(0, 3)
                        .map(i -> status(from(newAddress() + ", " + real + ":" + (4000 + i) + ", 127.0.0.1", "/ip/a"))))
                .containsExactly(200, 200, 429);
    }

    @Test
    void anIpv6CallerIsItsWhole64InRulesAndAnnotationsAlike() {
        assertThat(Stream.of("2001:db8:1:1::1", "[2001:DB8:1:1::2]:80", "2001:db8:1:1:f::3", "2001:db8:1:2::1")
                        .map(address -> status(from(address, "/ip/a"))))
                .containsExactly(200, 200, 429, 200);
        assertThat(Stream.of("2001:db8:2:1::1", "2001:db8:2:1::2", "2001:db8:2:2::1")
                        .map(address -> status(from(address, "/annotated"))))
                .containsExactly(200, 429, 200);
    }

    @Test
    void deniedCallersGet403AndAllowedOnesNoLimit() {
        assertThat(server.send(from("203.0.113.9", "/open")).body()).contains("\"status\":403", "denied");
        assertThat(status(from("::ffff:203.0.113.9", "/open"))).isEqualTo(403);
        assertThat(status(as("spammer", newAddress(), "/open"))).isEqualTo(403);
        assertThat(status(server.request("/open").header("X-Tenant", "gone"))).isEqualTo(403);
        assertThat(statuses(4, from("192.0.2.7", "/layered"))).containsOnly(200);
        assertThat(statuses(4, as("vip", newAddress(), "/user"))).containsOnly(200);
    }

    @Test
    void aListChangesAtRunTimeAndTrustDoesNot() {
        Resilience resilience = server.bean(Resilience.class);
        String address = newAddress();
        resilience.change("http.deny", "ip:" + address);
        assertThat(status(from(address, "/open"))).isEqualTo(403);
        assertThatThrownBy(() -> resilience.change("http.deny", "ip:example.com"))
                .hasMessageContaining("not an address");
        assertThat(status(from(address, "/open"))).isEqualTo(403);
        resilience.change("http.deny", "");
        assertThat(status(from("203.0.113.9", "/open"))).isEqualTo(200);
        resilience.reset("http.deny");
        assertThatThrownBy(() -> resilience.change("http.trusted-peers", "10.0.0.1"))
                .hasMessageContaining("cannot be changed at run time");
    }

    @Test
    void theActuatorNamesTheLoudestCallers() {
        statuses(30, from("192.0.2.99", "/tenant").header("X-Tenant", "noisy"));

        assertThat(server.get("/actuator/resiliencecallers").body())
                .contains("{\"caller\":\"tenant:noisy\",\"count\":30}", "{\"caller\":\"ip:192.0.2.99\",\"count\":29}");
    }

    @Test
    void metersCompareACanarysVariants() {
        MeterRegistry meters = server.bean(MeterRegistry.class);
        server.send(server.request("/canary").header("Cookie", "beta=1"));
        server.send(server.request("/canary").header("X-Region", "eu"));
        server.send(server.request("/canary").header("X-Region", "us"));

        Function<String, Double> count = variant -> meters.get("resilience.canary.requests")
                .tags("name", "search", "variant", variant, "outcome", "success")
                .functionTimer()
                .count();
        await().untilAsserted(() ->
                assertThat(Stream.of("canary", "stable").map(count)).containsExactly(2.0, 1.0));
    }

    @Test
    void withNoTrustListEveryInventedHeaderIsIgnoredAndTheActuatorStaysOpen() {
        Server plain = start(
                "server.forward-headers-strategy=" + hostileStrategy(),
                "resilience.http.trusted-proxies=" + (hostileStrategy().equals("native") ? "10.9.9.9" : ""),
                "resilience.rate-limits.all.rate=2/h",
                "resilience.rate-limits.all.per=ip",
                "resilience.http.rules.all.path=/**",
                "resilience.http.rules.all.limits=all");
        running.add(plain);
        assertThat(IntStream.range(0, 3)
                        .map(i -> plain.send(plain.request("/open")
                                        .headers("X-Forwarded-For", newAddress(), "Forwarded", "for=" + newAddress())
                                        .headers("Resilience-Timeout-Ms", "0", "Resilience-Priority", "P0"))
                                .statusCode()))
                .containsExactly(200, 200, 429);
        assertThat(plain.get("/actuator/health").statusCode()).isEqualTo(200);
    }

    /** The strategy under which this stack shows the application an address that the client wrote. */
    abstract String hostileStrategy();
}
