package com.example.stock;

import com.example.orders.common.Result;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** The service that the orders depend on. A product's name says how it behaves. */
@SpringBootApplication
@RestController
@RequestMapping("/stock/{sku}")
public class StockApplication {
    public record Received(String sku, String timeout) {}

    public final List<Received> received = new CopyOnWriteArrayList<>();

    public static ConfigurableApplicationContext start() {
        return new SpringApplicationBuilder(StockApplication.class)
                .run("--spring.config.name=stock", "--server.address=localhost", "--server.port=0",
                        "--server.shutdown=immediate", "--spring.sql.init.mode=never");
    }

    @GetMapping({"", "/delivery-days"})
    Result<Integer> read(@PathVariable String sku, @RequestHeader(name = "Resilience-Timeout-Ms", required = false) String timeout)
            throws InterruptedException {
        received.add(new Received(sku, timeout));
        return switch (sku) {
            case "slow" -> {
                Thread.sleep(30_000);
                yield Result.ok(3);
            }
            case "broken" -> Result.error(500, "system error");
            default -> Result.ok(3);
        };
    }

    @PostMapping("/deductions")
    Result<Void> deduct(@PathVariable String sku) {
        return switch (sku) {
            case "sold-out" -> Result.error(409, "out of stock");
            case "crashing" -> throw new IllegalStateException("The stock service has failed.");
            default -> Result.ok(null);
        };
    }
}
