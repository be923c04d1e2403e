package dev.resilience.internal.actuator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.internal.changes.ChangeService;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.env.Environment;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import tools.jackson.databind.json.JsonMapper;

@ExtendWith(OutputCaptureExtension.class)
class RequestBodyTest {
    private static final String JSON = "application/json";

    /** More than Tomcat discards by itself, so the client gets its reply only if the filter lingers. */
    private static final byte[] HUGE = ("{\"key\":\"" + "k".repeat(10_000_000) + "\"}").getBytes(UTF_8);

    private Server server;

    @RestController
    static class Shop {
        @Degradable(name = "tips")
        @RateLimited(name = "search", rate = "1/h")
        public void search() {}

        @PostMapping("/degradation")
        String own(@RequestBody String body) {
            return "read " + body.length();
        }
    }

    @RestControllerAdvice
    static class Envelope {
        @ExceptionHandler(Exception.class)
        String any() {
            return "swallowed";
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SERVLET  | true  | /shop/mvc | /shop/mvc/actuator | server.servlet.context-path=/shop spring.mvc.servlet.path=/mvc
            SERVLET  | true  | ''        | ''                 | management.server.port=0 management.server.address=127.0.0.1 management.endpoints.web.base-path=/
            REACTIVE | false | /shop     | /shop/actuator     | spring.webflux.base-path=/shop
            REACTIVE | false | ''        | ''                 | management.server.port=0 management.server.address=127.0.0.1 management.endpoints.web.base-path=/
            REACTIVE | true  | ''        | ''                 | management.server.port=0 management.server.address=127.0.0.1 management.endpoints.web.base-path=/
            """)
    void aBadBodyGetsAShortRefusalWithItsCause(
            WebApplicationType stack,
            boolean onTomcat,
            String application,
            String actuator,
            String properties,
            CapturedOutput log)
            throws IOException {
        String all = properties + " management.endpoints.access.default=unrestricted"
                + " management.endpoints.web.path-mapping.resiliencechanges=live/changes"
                // Tomcat and Netty are both on the class path, and would both serve the management port.
                + " spring.autoconfigure.exclude=org.springframework.boot."
                + (onTomcat ? "reactor.netty" : "tomcat") + ".autoconfigure.actuate.web.server."
                + (onTomcat ? "Netty" : "Tomcat") + "ReactiveManagementContextAutoConfiguration";
        try (Server started = new Server(stack, List.of(Shop.class, Envelope.class), all.split(" "))) {
            server = started;
            Environment environment = server.bean(Environment.class);
            String base = "http://127.0.0.1:"
                    + environment.getProperty("local.management.port", environment.getProperty("local.server.port"))
                    + actuator;
            URI changes = URI.create(base + "/live/changes");
            int logged = log.length();

            for (String path : List.of("/live/changes", "/degradation", "/degradation/tips", "/%64egradation")) {
                refusesOversizedAndMalformedBodies(URI.create(base + path));
            }
            refusesLongKeysAndValues(changes);
            refusesADeclaredLengthWithoutWaitingForTheBody(changes);
            if (stack == WebApplicationType.SERVLET) {
                for (String path : List.of("/resilienceconsole", "/resilienceconsole/traffic", "/resilience")) {
                    refused(send("GET", URI.create(base + path), JSON, chunked(HUGE)), 413, "too large");
                }
            }
            assertThat(server.bean(ChangeService.class).count()).isZero();
            assertThat(log.getAll().substring(logged)).hasSizeLessThan(2000);

            String longest = "user:" + "\\u5f20".repeat(15_995);
            assertThat(post(changes, "\ufeff{'key':'http.deny','value':'" + longest + "'}")
                            .body())
                    .contains("\"new\":\"user:张张张");
            int own = ActuatorBodies.MAX_BYTES + 1;
            assertThat(server.post(application + "/degradation", "x".repeat(own))
                            .body())
                    .isEqualTo("read " + own);
        }
    }

    private void refusesOversizedAndMalformedBodies(URI write) {
        refused(send("POST", write, JSON, BodyPublishers.ofByteArray(HUGE)), 413, "too large");
        refused(send("POST", write, JSON, chunked(HUGE)), 413, "too large");
        refused(send("POST", write, "text/plain", BodyPublishers.ofString("{}")), 415, "Content-Type");
        byte[] gbk = "{\"reason\":\"大促\"}".getBytes(Charset.forName("GBK"));
        refused(send("POST", write, JSON, chunked(gbk)), 400, "not valid UTF-8");
        Map.of(
                        "{'reason':'a'",
                        "not valid JSON",
                        "{'reason'：'a'}",
                        "：",
                        "{reason:\n\t\\a}",
                        "not valid JSON",
                        "{'reason':" + "x".repeat(100_000) + "}",
                        "not valid JSON",
                        "{'reason':" + "[".repeat(100_000),
                        "nesting depth",
                        "{'reason':['a','b']}",
                        "\"reason\" is a list",
                        "level=P2",
                        "not a JSON object",
                        " ",
                        "not a JSON object",
                        "{'" + "k".repeat(40_000) + "':1}",
                        "unknown key")
                .forEach((body, why) -> refused(post(write, body), 400, why));
    }

    private void refusesLongKeysAndValues(URI changes) {
        String text = "9".repeat(100_000);
        Map.of(
                        "{'key':'" + text + "','value':'1'}",
                        "key has at most",
                        "{'key':'" + text + "','reset':true}",
                        "key has at most",
                        "{'key':'rate-limits.search.tiers." + text + "','value':'1/s'}",
                        "key has at most",
                        "{'key':'rate-limits.search.rate','value':'" + text + "'}",
                        "value has at most",
                        "{'key':'rate-limits.search.rate','value':'" + text.substring(90_000) + "'}",
                        "a count and",
                        "{'key':'http.deny','value':'" + "x".repeat(15_000) + "'}",
                        "http.deny",
                        "{'key':'degradation.level','value':'P2','expiresIn':'" + text + "s'}",
                        "value has at most",
                        "{'key':'http.deny','value':'user:\\ud83c,user:b'}",
                        "half of a character",
                        "{'rollbackTo':'" + text + "'}",
                        "value has at most")
                .forEach((body, why) -> refused(post(changes, body), 400, why));
    }

    private static void refusesADeclaredLengthWithoutWaitingForTheBody(URI write) throws IOException {
        try (Socket socket = new Socket(write.getHost(), write.getPort())) {
            socket.setSoTimeout(15_000);
            socket.getOutputStream()
                    .write(("POST " + write.getPath() + " HTTP/1.1\r\nHost: localhost\r\nContent-Type: " + JSON
                                    + "\r\nContent-Length: 44000000\r\n\r\n")
                            .getBytes(UTF_8));
            assertThat(new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine())
                    .startsWith("HTTP/1.1 413");
        }
    }

    private static BodyPublisher chunked(byte[] body) {
        return BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body));
    }

    private HttpResponse<String> post(URI write, String json) {
        return send("POST", write, JSON, BodyPublishers.ofString(json.replace('\'', '"')));
    }

    private HttpResponse<String> send(String method, URI uri, String type, BodyPublisher body) {
        HttpRequest.Builder request = server.request("").uri(uri).header("Content-Type", type);
        return server.send(request.method(method, body));
    }

    private static void refused(HttpResponse<String> reply, int status, String cause) {
        assertThat(reply.body()).as(reply.uri() + " " + cause).hasSizeLessThan(2000);
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(status);
        assertThat(new JsonMapper().readTree(reply.body()).get("error").asString())
                .contains(cause);
    }
}
