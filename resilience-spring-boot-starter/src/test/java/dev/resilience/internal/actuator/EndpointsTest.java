package dev.resilience.internal.actuator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Server;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.FeatureOffException;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class EndpointsTest {
    static Server server;
    static Shop shop;

    static class Shop {
        @Degradable(name = "comments", fallback = Degradable.EMPTY)
        List<String> comments() {
            return List.of("live");
        }

        @Degradable(name = "comments", writes = true)
        void comment() {}

        @Degradable(name = "checkout", priority = Priority.P0, writes = true)
        void order() {}

        @CircuitBreaker(name = "gateway", window = "1")
        void charge() {
            throw new IllegalStateException();
        }
    }

    @BeforeAll
    static void start() {
        server = new Server(
                WebApplicationType.SERVLET,
                List.of(ManualTime.class, Shop.class),
                "management.endpoint.degradation.access=unrestricted",
                "management.endpoint.health.show-details=always");
        shop = server.bean(Shop.class);
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @AfterEach
    void restore() {
        server.post("/actuator/degradation", "{'level':'none','readOnly':'none'}");
        server.post("/actuator/degradation/comments", "{'state':'auto'}");
    }

    private static JsonNode read(String path) {
        return new JsonMapper().readTree(server.get("/actuator/" + path).body());
    }

    @Test
    void theLevelSwitchesFeaturesOffUnlessTheirOwnSwitchIsOn() {
        assertThat(server.post("/actuator/degradation", "{'level':'p2','reason':'sale'}")
                        .statusCode())
                .isEqualTo(200);
        assertThat(shop.comments()).isEmpty();
        JsonNode state = read("degradation");
        assertThat(Stream.of(
                                "/level",
                                "/features/comments/state",
                                "/features/checkout/state",
                                "/features/checkout/priority")
                        .map(at -> state.at(at).asString()))
                .containsExactly("P2", "off", "on", "P0");
        assertThat(read("resilience").at("/degradation/settings/level/from").asString())
                .contains("operator", "sale");
        server.post("/actuator/degradation/comments", "{'state':'on'}");
        assertThat(shop.comments()).containsExactly("live");
    }

    @Test
    void readOnlyStopsOnlyTheWritesOfItsPriorities() {
        server.post("/actuator/degradation", "{'readOnly':'P2'}");
        assertThatThrownBy(shop::comment).isInstanceOf(FeatureOffException.class);
        assertThat(shop.comments()).containsExactly("live");
        shop.order();
        server.post("/actuator/degradation", "{'readOnly':'all'}");
        assertThatThrownBy(shop::order).isInstanceOf(FeatureOffException.class);
    }

    @Test
    void aChangeThatExpiresGivesWayToTheLastThatDidNot() {
        server.post("/actuator/degradation", "{'level':'P3'}");
        server.post("/actuator/degradation", "{'level':'P2','expiresIn':'5m'}");
        server.post("/actuator/degradation", "{'level':'P1','expiresIn':'10m'}");
        server.bean(ManualTime.class).advance(Duration.ofMinutes(9));
        assertThat(read("degradation").get("level").asString()).isEqualTo("P1");
        server.bean(ManualTime.class).advance(Duration.ofMinutes(1));
        assertThat(read("degradation").get("level").asString()).isEqualTo("P3");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            "" | {'level':'P0'} | none, P3, P2, P1
            "" | {'level':'P2','readOnly':'maybe'} | read-only
            "" | {'level':'P2','expiresIn':'5'} | the unit is missing
            "" | {'levl':'P2'} | Did you mean
            "" | {'level':'P2','expires':'5m'} | expiresIn
            /coments | {'state':'off'} | Did you mean
            /comments | {} | no action
            /checkout | {'state':'off'} | cannot be switched off
            """)
    void aBadWriteSaysWhyAndChangesNothing(String path, String body, String why) {
        JsonNode before = read("degradation");
        HttpResponse<String> reply = server.post("/actuator/degradation" + path, body);
        assertThat(reply.statusCode()).isEqualTo(400);
        assertThat(reply.body()).contains(why);
        assertThat(read("degradation")).isEqualTo(before);
    }

    @Test
    void aFormThatAnyPageCanSendIsNotAWrite() {
        assertThat(server.send(server.request("/actuator/degradation?level=P1")
                                .header("Content-Type", "text/plain")
                                .POST(HttpRequest.BodyPublishers.noBody()))
                        .statusCode())
                .isEqualTo(415);
    }

    @Test
    void writesAreClosedUntilAccessIsGranted() {
        try (Server closed = new Server(WebApplicationType.REACTIVE, List.of(Shop.class))) {
            assertThat(closed.get("/actuator/degradation").statusCode()).isEqualTo(200);
            assertThat(closed.post("/actuator/degradation", "{'level':'P2'}").statusCode())
                    .isEqualTo(405);
        }
    }

    @Test
    void anOpenBreakerShowsEverywhereButLeavesTheApplicationUp() {
        assertThatThrownBy(shop::charge).isInstanceOf(IllegalStateException.class);
        JsonNode breaker = read("resilience/circuit-breakers/gateway");
        assertThat(Stream.of("/state", "/methods/0", "/settings/window/from", "/settings/open-for/value")
                        .map(at -> breaker.at(at).asString()))
                .containsExactly("open", "Shop.charge()", "@CircuitBreaker on Shop.charge()", "30s");
        assertThat(read("health").get("status").asString()).isEqualTo("UP");
        assertThat(read("health")
                        .at("/components/resilience/details/circuitBreakers/gateway")
                        .asString())
                .isEqualTo("open");
        assertThat(read("metrics/resilience.calls?tag=name:gateway&tag=outcome:failure")
                        .at("/measurements/0/value")
                        .asInt())
                .isEqualTo(1);
        assertThat(read("metrics/resilience.circuit.breakers.open")
                        .at("/measurements/0/value")
                        .asInt())
                .isEqualTo(1);
        assertThat(server.get("/actuator/resilience/circuit-breakers/gatewy").statusCode())
                .isEqualTo(404);
    }

    @Test
    void whatBelongsToAMethodIsShownBesideItAndNotForTheWholeFeature() {
        JsonNode feature = read("resilience/features/comments");
        assertThat(feature.get("methods").valueStream().map(JsonNode::asString))
                .containsExactly("Shop.comment() writes=true", "Shop.comments() fallback=<empty>");
        assertThat(feature.get("settings").propertyNames())
                .contains("priority")
                .doesNotContain("writes", "stale-scope");
    }
}
