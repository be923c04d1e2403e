package dev.resilience.internal.console;

import static dev.resilience.core.Priority.P0;
import static dev.resilience.core.Priority.P1;
import static dev.resilience.core.Priority.P2;
import static dev.resilience.core.Priority.P3;

import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;

/** A feature of each priority, a limit and a breaker. */
class Shop {
    @Degradable(name = "checkout", priority = P0)
    @RateLimited(name = "orders", rate = "10/d")
    public void checkout() {}

    @Degradable(name = "tracking", priority = P1)
    @CircuitBreaker(name = "carrier", window = "4", openFor = "1h")
    public void track() {
        throw new IllegalStateException("The carrier is down");
    }

    @Degradable(name = "comments", priority = P2, writes = true)
    public void comment() {}

    @Degradable(name = "also-like", priority = P3, fallback = Degradable.EMPTY)
    public void alsoLike() {}
}
