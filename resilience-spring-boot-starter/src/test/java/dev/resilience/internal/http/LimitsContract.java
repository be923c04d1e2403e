package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which requests a rule charges, to whom, and what the reply says, on each web stack. */
abstract class LimitsContract extends RuledServer {
    @Test
    void everyLimitedReplySaysWhereTheCallerStandsAndARefusalSaysWhenToReturn() {
        HttpRequest.Builder request = from(newAddress(), "/ip/a");
        HttpResponse<String> first = server.send(request);
        server.send(request);
        HttpResponse<String> refused = server.send(request);

        assertThat(first.headers().allValues("RateLimit-Policy")).containsExactly("\"per-ip\";q=2;w=3600");
        assertThat(first.headers().allValues("RateLimit")).containsExactly("\"per-ip\";r=1;t=1800");
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().firstValue("Content-Type")).hasValue("application/problem+json");
        assertThat(refused.body()).contains("\"reason\":\"rate-limited\"", "\"guard\":\"per-ip\"");
        long wait = refused.headers().firstValueAsLong("Retry-After").orElseThrow();
        assertThat(wait).isBetween(1700L, 1800L);
        assertThat(refused.headers().allValues("RateLimit")).containsExactly("\"per-ip\";r=0;t=" + wait);
        assertThat(refused.headers().allValues("RateLimit-Policy")).hasSize(1);
    }

    @Test
    void failedLoginsCountAgainstTheAddress() {
        assertThat(statuses(3, from(newAddress(), "/ip/a").header("Authorization", login("ann", "guess"))))
                .containsExactly(401, 401, 429);
    }

    @Test
    void aUserIsLimitedFromAnyAddressAndAnAnonymousCallerByAddress() {
        assertThat(Stream.of("ann", "ann", "bob").map(user -> status(as(user, newAddress(), "/user"))))
                .containsExactly(200, 429, 200);
        assertThat(statuses(2, from(newAddress(), "/user"))).containsExactly(200, 429);
        assertThat(status(from(newAddress(), "/user"))).isEqualTo(200);
    }

    @Test
    void aRefusalAfterAuthenticationUsesUpNothingBeforeIt() {
        String office = newAddress();
        assertThat(statuses(5, as("cy", office, "/layered"))).containsExactly(200, 429, 429, 429, 429);
        assertThat(status(as("dee", office, "/layered"))).isEqualTo(200);
        assertThat(server.send(as("eve", office, "/layered")).body()).contains("\"guard\":\"per-ip\"");
    }

    @Test
    void eachTenantHasItsOwnAllowanceByItsTier() {
        assertThat(statuses(3, server.request("/tenant").header("X-Tenant", "small")))
                .containsExactly(200, 429, 429);
        assertThat(statuses(4, server.request("/tenant").header("X-Tenant", "acme")))
                .containsExactly(200, 200, 200, 429);
    }

    @Test
    void aHeaderKeyMayBeHugeAndAMissingOneIsStillLimited() {
        String huge = "\"<k>".repeat(1000);
        assertThat(statuses(2, server.request("/key").header("X-Key", huge))).containsExactly(200, 429);
        assertThat(status(server.request("/key").header("X-Key", huge + "2"))).isEqualTo(200);
        assertThat(statuses(2, server.request("/key"))).containsExactly(200, 429);
    }

    @Test
    void everySpellingThatSpringRoutesToThePathIsCharged() {
        String address = newAddress();
        assertThat(Stream.of("/%69p/a", "/ip", "/ip/b/c/").map(path -> status(from(address, path))))
                .containsExactly(200, 200, 429);
        assertThat(status(from(address, "/ipx"))).isEqualTo(404);
    }

    @Test
    void aRuleCoversOnlyItsMethodsAndGetIncludesHead() {
        String address = newAddress();
        assertThat(statuses(3, from(address, "/post"))).containsOnly(200);
        assertThat(statuses(3, from(address, "/post").POST(HttpRequest.BodyPublishers.noBody())))
                .containsExactly(200, 200, 429);
        assertThat(status(from(address, "/async").method("HEAD", HttpRequest.BodyPublishers.noBody())))
                .isEqualTo(429);
    }

    @Test
    void anAsynchronousRequestIsChargedOnce() {
        assertThat(statuses(3, from(newAddress(), "/async"))).containsExactly(200, 200, 429);
    }

    @Test
    void aLimitInShadowModeRefusesNothingAndIsNotAdvertised() {
        assertThat(statuses(3, server.request("/shadow"))).containsOnly(200);
        assertThat(server.get("/shadow").headers().firstValue("RateLimit")).isEmpty();
    }

    @Test
    void aPageOnAnAllowedOriginCanReadARefusal() {
        String address = newAddress();
        statuses(2, from(address, "/ip/a"));
        HttpResponse<String> preflight = server.send(from(address, "/ip/a")
                .method("OPTIONS", HttpRequest.BodyPublishers.noBody())
                .headers("Origin", ORIGIN, "Access-Control-Request-Method", "GET"));
        HttpResponse<String> refused = server.send(from(address, "/ip/a").header("Origin", ORIGIN));

        assertThat(preflight.statusCode()).isEqualTo(200);
        assertThat(preflight.headers().allValues("Access-Control-Allow-Origin")).containsExactly(ORIGIN);
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().allValues("Access-Control-Allow-Origin")).containsExactly(ORIGIN);
        assertThat(refused.headers().allValues("Access-Control-Expose-Headers").toString())
                .contains("Retry-After");
        assertThat(server.send(from(address, "/ip/a").header("Origin", "https://other.example"))
                        .headers()
                        .map())
                .doesNotContainKey("Access-Control-Allow-Origin");
    }
}
