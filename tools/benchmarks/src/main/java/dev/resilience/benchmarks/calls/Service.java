package dev.resilience.benchmarks.calls;

import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The methods that each library annotates in a subclass. */
public class Service {
    static final String LIVE = "live";
    static final String FALLBACK = "fallback";

    public record Order(long userId) {}

    public record Reply(int code) {}

    public String plain() {
        return LIVE;
    }

    public CompletableFuture<String> future(CompletableFuture<String> result) {
        return result;
    }

    public Mono<String> mono(Mono<String> result) {
        return result;
    }

    public Flux<Integer> flux(Flux<Integer> result) {
        return result;
    }

    public String exhausted() {
        return LIVE;
    }

    public String broken() {
        throw new IllegalStateException();
    }

    public Mono<String> brokenMono() {
        return Mono.error(new IllegalStateException());
    }

    public String layered() {
        return LIVE;
    }

    public Mono<String> layeredMono(Mono<String> result) {
        return result;
    }

    public Reply withExpressions(Order order) {
        return new Reply(200);
    }

    public String withStaleValue(long id) {
        return LIVE;
    }
}
