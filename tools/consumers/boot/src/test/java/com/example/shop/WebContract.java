package com.example.shop;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import org.junit.jupiter.api.Test;

/** What holds on both web stacks, over a real socket. */
public abstract class WebContract extends AppContract {
    @Test
    void anAnnotationRefusesWithAProblem() throws Exception {
        assertThat(get("/coupon").body()).isEqualTo("coupon");
        HttpResponse<String> refused = get("/coupon");
        assertThat(refused.statusCode()).isEqualTo(429);
        assertThat(refused.headers().firstValue("Retry-After")).isPresent();
        assertThat(refused.headers().firstValue("Content-Type").orElseThrow()).startsWith("application/problem+json");
    }

    @Test
    void aRefusalPassesACatchAllAndGetsTheEnvelopeOrItsOwnHandler() throws Exception {
        assertThat(get("/busy").body()).isEqualTo("{\"code\":429,\"msg\":\"bulkhead-full\"}");
        HttpResponse<String> handled = get("/closed");
        assertThat(handled.body()).contains("closed today");
        assertThat(handled.headers().allValues("Retry-After")).containsExactly("5");
    }

    @Test
    void aBrowserGetsTheThymeleafErrorPage() throws Exception {
        HttpResponse<String> page = browse("/busy");
        assertThat(page.statusCode()).isEqualTo(429);
        assertThat(page.body()).contains("Sorry: 429 Too Many Requests");
    }

    @Test
    void aRuleLimitsAnAddressUntilAnOperatorChangesIt() throws Exception {
        assertThat(get("/ruled").statusCode()).isEqualTo(200);
        assertThat(get("/ruled").statusCode()).isEqualTo(429);
        assertThat(get("/actuator/resiliencecallers").body()).contains("127.0.0.1");

        post("/actuator/resiliencechanges", "{'key':'rate-limits.per-ip.mode','value':'off','expiresIn':'1h'}", 200);
        assertThat(get("/ruled").statusCode()).isEqualTo(200);
        assertThat(get("/actuator/resiliencechanges").body()).contains("rate-limits.per-ip.mode");
        assertThat(get("/actuator/resilience/rate-limits/per-ip").body()).contains("1/h");
    }

    @Test
    void aRuleEndsASlowRequest() throws Exception {
        assertThat(get("/slow").statusCode()).isEqualTo(504);
        HttpResponse<String> page = browse("/slow");
        assertThat(page.statusCode()).isEqualTo(504);
        assertThat(page.body()).contains("Sorry: 504");
    }

    @Test
    void aSwitchDegradesAReplyAndShowsInHealth() throws Exception {
        post("/actuator/degradation/recommendations", "{'state':'off'}", 200);
        HttpResponse<String> degraded = get("/recommendations");
        assertThat(degraded.body()).contains("best seller");
        assertThat(degraded.headers().firstValue("Degraded")).hasValue("recommendations");
        assertThat(get("/actuator/health/resilience").body())
                .contains("\"status\":\"UP\"", "\"featuresOff\":[\"recommendations\"]", "\"recommender\":\"closed\"");

        post("/actuator/degradation/recommendations", "{'state':'auto'}", 200);
        assertThat(get("/recommendations").body()).contains("teapot");
    }

    @Test
    void aWriteWithAMistakeIsAnsweredWithItsCause() throws Exception {
        assertThat(post("/actuator/degradation", "{'levl':'P2'}", 400)).contains("levl", "level");
    }

    @Test
    void theConsoleServesItsPageAndItsData() throws Exception {
        assertThat(get("/actuator/resilienceconsole").body()).contains("resilienceconsole/console.js");
        HttpResponse<String> script = get("/actuator/resilienceconsole/console.js");
        assertThat(script.headers().firstValue("Content-Type").orElseThrow()).startsWith("text/javascript");
        assertThat(script.body()).contains("import ");
        assertThat(get("/actuator/resilienceconsole/setup").body()).contains("\"writable\":true");
        assertThat(get("/actuator/resilienceconsole/traffic").statusCode()).isEqualTo(200);
    }

    protected HttpResponse<String> get(String path) throws Exception {
        return newClient().send(request(path).build(), BodyHandlers.ofString());
    }

    private HttpResponse<String> browse(String path) throws Exception {
        return newClient().send(request(path).header("Accept", "text/html").build(), BodyHandlers.ofString());
    }

    protected String post(String path, String json, int status) throws Exception {
        HttpRequest request = request(path)
                .header("Content-Type", "application/json")
                .POST(BodyPublishers.ofString(json.replace('\'', '"')))
                .build();
        HttpResponse<String> reply = newClient().send(request, BodyHandlers.ofString());
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(status);
        return reply.body();
    }

    /**
     * Each request gets a new connection. On Boot 3.5 with Netty, even without the starter, a request to the actuator now and then
     * gets no reply on a connection that has just served a controller.
     */
    private static HttpClient newClient() {
        return HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(
                URI.create("http://127.0.0.1:" + app.getEnvironment().getProperty("local.server.port") + path));
    }
}
