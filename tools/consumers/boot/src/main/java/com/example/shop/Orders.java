package com.example.shop;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.stereotype.Service;

@Service
public class Orders {
    public record Customer(String id) {}

    public record Order(Customer customer) {}

    @RateLimited(name = "orders", rate = "1/h", per = "#order.customer.id")
    public String place(Order order) {
        return "placed";
    }

    @Degradable(name = "invoices", fallback = "apologies#later")
    @Timeout(value = "100ms", detach = true)
    public String invoice() throws InterruptedException {
        Thread.sleep(60_000);
        return "invoice";
    }

    @Retry(name = "receipts", backoff = "10ms")
    public CompletableFuture<String> receipt(AtomicInteger attempts) {
        return attempts.incrementAndGet() < 2
                ? CompletableFuture.failedFuture(new IllegalStateException())
                : CompletableFuture.completedFuture("receipt");
    }
}
