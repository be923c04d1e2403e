package com.example.cloud;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Timeout;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;

/** Runs the example of docs/spring-cloud.md. */
class ManualTest {
    @FeignClient("stock")
    public interface StockClient {
        @GetMapping("/stock/{id}")
        @CircuitBreaker(fallback = "assumeSoldOut")
        @Timeout("500ms")
        int get(@PathVariable("id") Long id);

        default int assumeSoldOut() { return 0; }
    }

    @EnableAutoConfiguration
    @EnableFeignClients(clients = StockClient.class)
    static class Shop {}

    @Test
    void theExampleFallsBackWhenTheServiceFails() throws IOException {
        HttpServer stock = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        stock.createContext("/stock/7", exchange -> {
            exchange.sendResponseHeaders(500, -1);
            exchange.close();
        });
        stock.start();
        String url = "http://127.0.0.1:" + stock.getAddress().getPort();
        try (var app = Peer.start(Shop.class, "spring.cloud.openfeign.client.config.stock.url=" + url)) {
            assertThat(app.getBean(StockClient.class).get(7L)).isZero();
        } finally {
            stock.stop(0);
        }
    }

    @Test
    void thePageShowsThisExample() throws IOException {
        String snippet = Files.readString(Path.of("../../../docs/spring-cloud.md")).split("```(java)?")[1];
        assertThat(Files.readString(Path.of("src/test/java/com/example/cloud/ManualTest.java")))
                .containsIgnoringWhitespaces(snippet);
    }
}
