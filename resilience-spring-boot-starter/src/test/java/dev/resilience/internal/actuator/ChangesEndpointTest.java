package dev.resilience.internal.actuator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Server;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.changes.Version;
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.Resilience;
import dev.resilience.internal.changes.ChangeRequest;
import dev.resilience.internal.changes.ChangeService;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ChangesEndpointTest {
    private static final String PATH = "/actuator/resiliencechanges";

    static class Shop {
        @RateLimited(name = "search", rate = "1/h")
        void search() {}

        @Degradable(name = "tips")
        void tips() {}
    }

    private static JsonNode json(HttpResponse<String> reply) {
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
        return new JsonMapper().readTree(reply.body());
    }

    private static void assertRefused(Server server, Map<String, String> causesByBody) {
        causesByBody.forEach((body, cause) -> {
            HttpResponse<String> refusal = server.post(PATH, body);
            assertThat(refusal.statusCode()).as(body).isEqualTo(400);
            assertThat(refusal.body()).contains(cause);
        });
    }

    @Test
    void accessListsAndCanarySharesHoldFromTheFirstRequestAfterARestart(@TempDir Path folder) {
        Supplier<Server> start = () -> new Server(
                WebApplicationType.SERVLET,
                List.of(),
                "management.endpoints.access.default=unrestricted",
                "resilience.store.type=file",
                "resilience.store.path=" + folder.resolve("changes.yml"),
                "resilience.http.canaries.new-search.path=/search",
                "resilience.http.canaries.new-search.share=5%");
        try (Server server = start.get()) {
            json(server.post(PATH, "{'key':'http.canaries.new-search.share','value':'50%'}"));
            server.bean(Resilience.class).change("http.deny", "ip:127.0.0.1, user:spammer");
        }
        try (Server server = start.get()) {
            assertThat(server.get("/search").statusCode()).isEqualTo(403);
            Version rollback =
                    server.bean(ChangeService.class).rollback(0, new ChangeRequest("ann", null, null, false));
            assertThat(rollback.edits()).contains(new Version.Edit("http.canaries.new-search.share", "50%", "5%"));
            assertThat(server.get("/search").statusCode()).isEqualTo(404);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void anOperatorSendsSettingsBlocksCallersAndUndoesOneVersionUnlessSomeoneWroteFirst(WebApplicationType stack) {
        try (Server server =
                new Server(stack, List.of(Shop.class), "management.endpoints.access.default=unrestricted")) {
            JsonNode first = json(
                    server.post(
                            PATH,
                            "{'settings':'degradation.level=P3\\nrate-limits.search.rate: 9/s','ifVersion':0,'expiresIn':'never'}"));
            assertThat(first.get("edits")).hasSize(2);
            assertThat(first.has("expires")).isFalse();
            json(server.post("/actuator/degradation", "{'level':'P2','ifVersion':1}"));
            JsonNode undo = json(server.post(PATH, "{'undo':1}"));
            assertThat(Stream.of("/edits/0/new", "/later/0/version", "/later/0/keys/0")
                            .map(at -> undo.at(at).asString()))
                    .containsExactly("1/h", "2", "degradation.level");
            assertThat(undo.get("note").asString()).contains("version 2");
            json(server.post(PATH, "{'key':'http.deny','add':'user:张三','expiresIn':'1h'}"));

            JsonNode before = json(server.get(PATH));
            assertThat(before.at("/changes/1/entry").asString()).isEqualTo("user:张三");
            assertThat(before.at("/history/3/undoneBy").asInt()).isEqualTo(3);
            Map.of(
                            "{'rollbackTo':0,'ifVersion':2}",
                            PATH,
                            "{'key':'http.deny','remove':'user:b','ifVersion':2}",
                            PATH,
                            "{'readOnly':'P1','ifVersion':2}",
                            "/actuator/degradation",
                            "{'state':'off','ifVersion':2}",
                            "/actuator/degradation/tips")
                    .forEach((body, path) -> {
                        HttpResponse<String> conflict = server.post(path, body);
                        assertThat(conflict.statusCode()).as(body).isEqualTo(409);
                        JsonNode reply = new JsonMapper().readTree(conflict.body());
                        assertThat(reply.get("version").asInt()).isEqualTo(4);
                        assertThat(reply.get("newer"))
                                .containsExactly(before.at("/history/0"), before.at("/history/1"));
                    });
            assertRefused(
                    server,
                    Map.of(
                            "{'key':'http.deny','add':'127.0.0.0/8'}", "lock you out",
                            "{'key':'http.deny','add':'user:operator','local':true}", "lock you out",
                            "{'key':'http.deny','add':'user:a','remove':'user:b'}", "one action",
                            "{'key':'http.deny','undo':2}", "one action",
                            "{'add':'user:a'}", "one action",
                            "{'undo':2,'ifVersion':-1}", "0 or more",
                            "{'undo':2,'ifVersion':''}", "empty",
                            "{'settings':'degradation.level=P1\\nrate-limits.search.rate=fast'}", "fast",
                            "{'settings':'degradation.read-only=P1\\nresilience.degradation.readOnly=P2'}", "twice"));
            assertThat(json(server.get(PATH))).isEqualTo(before);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void anOperatorChangesResetsAndRollsBackAndIsToldOfEachMistake(WebApplicationType stack) {
        try (Server server =
                new Server(stack, List.of(Shop.class), "management.endpoints.access.default=unrestricted")) {
            Shop shop = server.bean(Shop.class);
            shop.search();
            JsonNode reply = json(server.post(
                    PATH, "{'key':'rate-limits.search.mode','value':'shadow','reason':'trial','expiresIn':'1h'}"));
            assertThat(Stream.of("/version", "/by", "/reason", "/edits/0/old", "/edits/0/new")
                            .map(at -> reply.at(at).asString()))
                    .containsExactly("1", "operator", "trial", "enforce", "shadow");
            assertThat(reply.get("scope").asString()).contains("this instance", "end with it");
            shop.search();
            json(server.post(PATH, "{'key':'rate-limits.search.mode','reset':true}"));
            assertThatThrownBy(shop::search).isInstanceOf(RateLimitedException.class);
            JsonNode level = json(server.post("/actuator/degradation", "{'level':'P2','local':true,'expiresIn':'1h'}"));
            assertThat(level.get("version").asInt()).isEqualTo(3);
            assertThat(level.get("expires"))
                    .isNotNull()
                    .isEqualTo(json(server.get(PATH)).at("/history/0/expires"));
            json(server.post(PATH, "{'rollbackTo':1}"));
            shop.search();
            assertThat(json(server.get("/actuator/degradation")).get("level").asString())
                    .isEqualTo("none");
            assertThat(json(server.get("/actuator/resilience/events"))
                            .at("/events/0/type")
                            .asString())
                    .isEqualTo("setting-changed");

            json(server.post(PATH, "{'key':'http.deny','value':'ip:203.0.113.0/24, user:spammer'}"));
            JsonNode before = json(server.get(PATH));
            assertThat(before.at("/changes/1/key").asString()).isEqualTo("rate-limits.search.mode");
            assertRefused(
                    server,
                    Map.of(
                            "{}", "one action",
                            "{'key':'degradation.level','value':'P1','reset':true}", "one action",
                            "{'key':'degradation.level','value':'P1','expires':'5m'}", "expiresIn",
                            "{'key':'degradation.level','value':'P1','local':'maybe'}", "true or false",
                            "{'key':'rate-limits.serch.rate','value':'1/s'}", "Did you mean",
                            "{'key':'rate-limits.search.burst','value':-1}", "burst",
                            "{'key':'rate-limits.search.per','value':'#x'}", "cannot be changed",
                            "{'key':'faults.search.fail','value':true}", "faults-allowed",
                            "{'rollbackTo':99}", "0 to 5 are kept",
                            "{'rollbackTo':'last'}", "whole number"));
            for (String own : List.of("ip:127.0.0.0/8", "user:operator")) {
                assertThat(server.post(PATH, "{'key':'http.deny','value':'" + own + "'}")
                                .body())
                        .contains("lock you out", "ip:127.0.0.1, user:operator");
            }
            assertThat(server.post(PATH, "{'key':'rate-limits.search.tiers.','value':'1/s'}")
                            .body())
                    .contains("tiers.<name>");
            assertThat(json(server.get(PATH))).isEqualTo(before);
        }
    }
}
