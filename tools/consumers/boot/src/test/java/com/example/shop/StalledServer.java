package com.example.shop;

import dev.resilience.core.DeadlineExceededException;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/** A service that starts its reply and never ends it. */
public final class StalledServer {
    private StalledServer() {}

    /** {@code plain} first loads the client's classes, which could take the whole second that {@code timed} has. */
    public static void assertStoppedAtTheDeadline(Consumer<String> plain, Consumer<String> timed) throws IOException {
        AtomicReference<String> timeLeft = new AtomicReference<>();
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/quick", exchange -> {
            exchange.sendResponseHeaders(200, 1);
            exchange.getResponseBody().write('a');
            exchange.close();
        });
        server.createContext("/stalled", exchange -> {
            timeLeft.set(exchange.getRequestHeaders().getFirst("Resilience-Timeout-Ms"));
            exchange.sendResponseHeaders(200, 2);
            exchange.getResponseBody().write('a');
            exchange.getResponseBody().flush();
        });
        server.start();
        try {
            String url = "http://127.0.0.1:" + server.getAddress().getPort();
            plain.accept(url + "/quick");
            assertThatThrownBy(() -> timed.accept(url + "/stalled")).isInstanceOf(DeadlineExceededException.class);
            assertThat(timeLeft.get()).asInt().isBetween(1, 1000);
        } finally {
            server.stop(0);
        }
    }
}
