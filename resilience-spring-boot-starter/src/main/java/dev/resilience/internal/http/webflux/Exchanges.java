package dev.resilience.internal.http.webflux;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.ReactiveDriver;
import dev.resilience.core.spi.Work;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Runs an exchange under a plan. */
final class Exchanges {
    private Exchanges() {}

    /**
     * The exchange counts as a stream whose first element is the start of the reply. So a timeout does not cut a long
     * download short, and a slow reader says nothing about the handler.
     */
    static Mono<Void> untilReplyBegins(
            Supplier<Call> calls, ServerWebExchange exchange, Function<Call, Mono<Void>> rest) {
        Work work = call -> Flux.create(sink -> {
            exchange.getResponse().beforeCommit(() -> Mono.fromRunnable(() -> sink.next(true)));
            sink.onCancel(
                    rest.apply(call).subscribe(null, sink::error, sink::complete, Context.of(sink.contextView())));
        });
        return ReactiveDriver.INSTANCE.flux(calls, work, ReactiveDriver.NO_USER).then();
    }
}
