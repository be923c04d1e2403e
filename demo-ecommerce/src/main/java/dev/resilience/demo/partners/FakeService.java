package dev.resilience.demo.partners;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import jakarta.annotation.PostConstruct;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** An HTTP server on a free loopback port, with switches for its faults. */
abstract class FakeService implements AutoCloseable {
    record Switches(Duration delay, boolean failing, boolean rejecting, boolean declining) {}

    record Answer(int status, Object body) {}

    static {
        // Without this the JDK's server adds 40 ms to a reply on a kept-alive connection.
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    private final ExecutorService threads = Executors.newFixedThreadPool(200);
    private final HttpServer server;
    private volatile Switches switches = new Switches(Duration.ZERO, false, false, false);

    FakeService() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 200);
    }

    /** Does the service's work. */
    abstract Answer answer(JsonNode request, @Nullable String idempotencyKey);

    @PostConstruct
    void start() {
        server.createContext("/", this::handle);
        server.createContext("/ping", exchange -> reply(exchange, 200, read(exchange)));
        server.setExecutor(threads);
        server.start();
    }

    /** The work comes before the delay, so a caller that gives up cannot tell that it was done. */
    private void handle(HttpExchange exchange) throws IOException {
        Switches now = switches;
        JsonNode request = read(exchange);
        Answer answer;
        if (now.failing()) {
            answer = new Answer(500, Map.of("error", "Switched to fail"));
        } else if (now.rejecting()) {
            answer = new Answer(400, Map.of("error", "Switched to reject"));
        } else {
            answer = answer(request, exchange.getRequestHeaders().getFirst("Idempotency-Key"));
        }
        try {
            Thread.sleep(now.delay().toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        reply(exchange, answer.status(), answer.body());
    }

    private static JsonNode read(HttpExchange exchange) {
        return JsonMapper.shared().readTree(exchange.getRequestBody());
    }

    private static void reply(HttpExchange exchange, int status, Object body) throws IOException {
        try (exchange) {
            byte[] json = JsonMapper.shared().writeValueAsBytes(body);
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(status, json.length);
            exchange.getResponseBody().write(json);
        }
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    Switches switches() {
        return switches;
    }

    void set(Switches switches) {
        this.switches = switches;
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
