package dev.resilience.benchmarks.calls;

/** What is timed. An annotated method has a limit and a breaker, unless the description says otherwise. */
public enum Workload {
    PLAIN("Annotated, plain method"),
    MANY_METHODS("200 such methods in random order, in a JVM that has run the other workloads"),
    FUTURE("`CompletableFuture`, complete at once"),
    LATE_FUTURE("`CompletableFuture`, completed later"),
    MONO("`Mono`, with its value at once"),
    LATE_MONO("`Mono`, with its value later"),
    SHORT_FLUX("`Flux` of 1 element"),
    LONG_FLUX("`Flux` of 1,000 elements"),
    SUSPEND("`suspend` function"),
    REFUSED("Refused by the limit, thrown to the caller"),
    FALLBACK("Breaker open, to a fallback"),
    MONO_FALLBACK("The same on a `Mono`"),
    LAYERED("Retry, bulkhead, limit and breaker; ours is `@Degradable` too"),
    LAYERED_MONO("The same on a `Mono`, with its value later"),
    EXPRESSIONS("A key and a `failWhen` from expressions"),
    STALE("`@Degradable` that keeps stale values"),
    LAMBDA("Breaker around a lambda"),
    FUTURE_LAMBDA("Breaker around a lambda's future"),
    MONO_LAMBDA("Breaker around a lambda's `Mono`"),
    TIMEOUT("Blocking timeout that does not fire"),
    FUTURE_TIMEOUT("The same on a future, completed later"),
    BREAKER("Closed breaker, asked directly"),
    ADMIT("Token bucket, admit"),
    REFUSE("Token bucket, refuse"),
    ONE_KEY("Token bucket for each key, 1 key"),
    MILLION_KEYS("The same, a million keys; ours keeps 100,000 and a summary of the rest");

    final String description;

    Workload(String description) {
        this.description = description;
    }
}
