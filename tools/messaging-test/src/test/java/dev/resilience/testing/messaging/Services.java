package dev.resilience.testing.messaging;

import dev.resilience.annotation.Bulkhead;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import org.springframework.beans.factory.annotation.Autowired;
import reactor.core.publisher.Mono;

/** Guarded methods for listeners to call. */
class Services {
    @Autowired
    private Inbox inbox;

    @Degradable(name = "shipping")
    public void ship(String message) {
        inbox.handled.add(message);
    }

    @Degradable(name = "shipping")
    public Mono<Void> shipLater(String message) {
        return Mono.fromRunnable(() -> inbox.handled.add(message));
    }

    @CircuitBreaker(name = "payment", window = "2", openFor = "50ms", probes = 1)
    public void pay(String message) {
        if (inbox.dependencyIsDown) {
            inbox.failures.incrementAndGet();
            throw new IllegalStateException("The payment service is down");
        }
        inbox.handled.add(message);
    }

    @RateLimited(name = "letters", rate = "10/s", burst = 5, cost = "#message.length()")
    public void print(String message) {
        inbox.handled.add(message);
    }

    @RateLimited(name = "customers", rate = "1/h", per = "#message.substring(0, 1)")
    public void reward(String message) {
        inbox.handled.add(message);
    }

    @Bulkhead(name = "archive", limit = 1)
    public void archive(Runnable work) {
        work.run();
    }
}
