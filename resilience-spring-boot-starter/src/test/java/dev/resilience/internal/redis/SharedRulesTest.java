package dev.resilience.internal.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class SharedRulesTest {
    @RestController
    static class Api {
        @GetMapping("/api")
        String get() {
            return "served";
        }
    }

    private static Server server(WebApplicationType stack, RedisServer redis) {
        return new Server(
                stack,
                List.of(Api.class),
                redis.setting(),
                "spring.application.name=shop",
                "resilience.redis.budget=10s",
                "resilience.rate-limits.api.rate=2/h",
                "resilience.rate-limits.api.per=tenant",
                "resilience.rate-limits.api.tiers.gold=4/h",
                "resilience.rate-limits.api.shared=true",
                "resilience.tenants[0].id=acme",
                "resilience.tenants[0].tier=gold",
                "resilience.http.tenant=header:X-Tenant",
                "resilience.http.trusted-peers=127.0.0.1",
                "resilience.http.rules.api.path=/api",
                "resilience.http.rules.api.limits=api");
    }

    private static String ask(Server server, String tenant) {
        HttpResponse<String> reply = server.send(server.request("/api").header("X-Tenant", tenant));
        return reply.statusCode() + " "
                + reply.headers().firstValue("RateLimit").orElseThrow();
    }

    @Test
    void aSharedLimitThatOneInstanceCreatesHoldsAcrossAllUntilItIsUndone() {
        try (RedisServer redis = new RedisServer();
                Server tomcat = withoutRules(WebApplicationType.SERVLET, redis);
                Server netty = withoutRules(WebApplicationType.REACTIVE, redis)) {
            String endpoint = "/actuator/resiliencechanges";
            tomcat.post(
                    endpoint,
                    "{'settings':'rate-limits.hot.rate=2/h\\nrate-limits.hot.shared=true\\nhttp.rules.hot.path=/api\\nhttp.rules.hot.limits=hot'}");
            RedisServer.eventually(() ->
                    netty.get("/actuator/resilience/rate-limits/hot").body().contains("HTTP rule hot"));
            assertThat(Stream.of(tomcat, netty, tomcat, netty)
                            .map(each -> each.get("/api").statusCode()))
                    .containsExactly(200, 200, 429, 429);

            netty.post(endpoint, "{'undo':1}");
            assertThat(netty.get("/api").statusCode()).isEqualTo(200);
            RedisServer.eventually(() -> tomcat.get("/api").statusCode() == 200);
        }
    }

    private static Server withoutRules(WebApplicationType stack, RedisServer redis) {
        return new Server(
                stack,
                List.of(Api.class),
                redis.setting(),
                "spring.application.name=shop",
                "resilience.redis.budget=10s",
                "resilience.store.type=redis",
                "management.endpoint.resiliencechanges.access=unrestricted");
    }

    @Test
    void tomcatAndNettyShareOneRuleWithItsTiersAndReplyFields() {
        try (RedisServer redis = new RedisServer();
                Server tomcat = server(WebApplicationType.SERVLET, redis);
                Server netty = server(WebApplicationType.REACTIVE, redis)) {
            assertThat(ask(tomcat, "small")).matches("200 \"api\";r=1;t=(17..|1800)");
            assertThat(ask(netty, "small")).matches("200 \"api\";r=0;t=(35..|3600)");
            assertThat(ask(tomcat, "small")).matches("429 \"api\";r=0;t=(17..|1800)");
            assertThat(ask(netty, "small")).startsWith("429");
            assertThat(ask(netty, "acme")).startsWith("200 \"api\";r=3");
            assertThat(ask(tomcat, "acme")).startsWith("200 \"api\";r=2");
            assertThat(redis.keys("*:gold:*")).containsExactly("shop:resilience:v1:limit:api:gold:acme");

            redis.kill();
            assertThat(ask(tomcat, "new")).startsWith("200");
            assertThat(ask(netty, "new")).startsWith("200");
            assertThat(netty.get("/actuator/health").statusCode()).isEqualTo(200);
        }
    }
}
