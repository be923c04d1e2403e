package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Server;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.Deadline;
import dev.resilience.core.DeadlineExceededException;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

/** Handlers that write to the servlet response themselves, under a rule's timeout. */
@org.junit.jupiter.api.Timeout(60)
class TimedReplyTest {
    private static final long TIMEOUT_MILLIS = 400;
    private static final int LARGER_THAN_SOCKET_BUFFERS = 32 << 20;

    private static Server server;

    static class Exports {
        @Timeout("50ms")
        public void write(Writer out) throws IOException, InterruptedException {
            out.write("begun ");
            out.flush();
            Thread.sleep(20_000);
        }
    }

    @RestController
    static class Handlers {
        private final Exports exports;

        Handlers(Exports exports) {
            this.exports = exports;
        }

        @GetMapping("/timed/writer")
        void writer(HttpServletResponse response) throws Exception {
            response.getWriter().println("half");
            Thread.sleep(20_000);
        }

        @GetMapping("/timed/stream")
        void stream(HttpServletResponse response) throws Exception {
            response.getOutputStream().print("half");
            Thread.sleep(20_000);
        }

        @GetMapping("/timed/closing")
        void closing(HttpServletResponse response) throws Exception {
            try (Writer out = new OutputStreamWriter(response.getOutputStream(), StandardCharsets.UTF_8)) {
                out.write("half");
                Thread.sleep(20_000);
            }
        }

        @GetMapping("/timed/export")
        void export(HttpServletResponse response) throws Exception {
            response.setContentType("text/csv;charset=UTF-16");
            response.setHeader("Content-Encoding", "gzip");
            response.setHeader("Content-Disposition", "attachment");
            response.addHeader("Set-Cookie", "a=1");
            response.addHeader("Set-Cookie", "b=2");
            writer(response);
        }

        @GetMapping("/timed/flushed")
        void flushed(HttpServletResponse response) throws Exception {
            response.getWriter().write("first ");
            response.getWriter().flush();
            Thread.sleep(TIMEOUT_MILLIS + 100);
            response.getWriter().write("last");
        }

        @GetMapping("/timed/deaf")
        void deaf(HttpServletResponse response) throws Exception {
            try (Writer out = response.getWriter()) {
                out.write("first ");
                while (!Thread.currentThread().isInterrupted()) {
                    Thread.onSpinWait();
                }
                out.write("last");
            }
        }

        @GetMapping("/timed/body")
        StreamingResponseBody body() {
            return out ->
                    out.write((Deadline.current().isEmpty() ? "first last" : "timed").getBytes(StandardCharsets.UTF_8));
        }

        @GetMapping("/timed/large")
        void large(HttpServletResponse response) throws Exception {
            response.getOutputStream().write(new byte[LARGER_THAN_SOCKET_BUFFERS]);
            Thread.sleep(1);
            response.getOutputStream().write(Deadline.current().isEmpty() ? 1 : 2);
        }

        @GetMapping("/timed/nested")
        void nested(HttpServletResponse response) throws Exception {
            try {
                exports.write(response.getWriter());
            } catch (DeadlineExceededException e) {
                response.getWriter()
                        .write("stopped by " + e.getCause().getClass().getSimpleName());
            }
        }
    }

    @BeforeAll
    static void start() {
        server = new Server(
                WebApplicationType.SERVLET,
                List.of(Exports.class, Handlers.class),
                "resilience.http.rules.timed.path=/timed/**",
                "resilience.http.rules.timed.timeout=" + TIMEOUT_MILLIS + "ms");
        server.get("/timed/body"); // A cold server could outlast the timeout.
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"writer", "stream", "closing"})
    void aHandlerThatBlocksBeforeAnythingWasSentIsStoppedAndItsTextDropped(String handler) {
        HttpResponse<String> reply = server.get("/timed/" + handler);

        assertThat(reply.statusCode()).isEqualTo(504);
        assertThat(reply.body()).startsWith("{").endsWith("}").contains("http-timed");
    }

    @ParameterizedTest
    @ValueSource(strings = {"flushed", "deaf", "body"})
    void aReplyThatHasBegunOrThatItsHandlerFinishesIsWhole(String handler) {
        assertThat(server.get("/timed/" + handler).body()).isEqualTo("first last");
    }

    @Test
    void a504KeepsNothingThatDescribedTheBodyItReplaces() {
        HttpResponse<String> reply = server.get("/timed/export");

        assertThat(reply.body()).startsWith("{").endsWith("}");
        assertThat(reply.headers().map()).doesNotContainKeys("content-encoding", "content-disposition");
        assertThat(reply.headers().allValues("Set-Cookie")).containsExactly("a=1", "b=2");
    }

    @Test
    void aSlowClientDoesNotCutItsDownloadShort() throws Exception {
        HttpResponse<InputStream> reply = HttpClient.newHttpClient()
                .send(server.request("/timed/large").build(), HttpResponse.BodyHandlers.ofInputStream());
        try (InputStream body = reply.body()) {
            Thread.sleep(TIMEOUT_MILLIS + 100);
            body.skipNBytes(LARGER_THAN_SOCKET_BUFFERS);
            assertThat(body.readAllBytes()).containsExactly(1);
        }
    }

    @Test
    void aMethodsOwnTimeoutOutlivesTheStartOfTheReply() {
        assertThat(server.get("/timed/nested").body()).isEqualTo("begun stopped by InterruptedException");
    }
}
