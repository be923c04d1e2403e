package dev.resilience.internal.httpclient;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.internal.failures.HttpErrors;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Tells the breakers around a WebClient's exchange when it fails, because the application may catch the error. */
final class ReportingFilter implements ExchangeFilterFunction {
    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return Mono.deferContextual(context -> {
            Call call = context.getOrDefault(Call.class, CurrentCall.get());
            if (call == null || !call.isUnderBreaker()) {
                return next.exchange(request);
            }
            return Mono.defer(() -> next.exchange(request))
                    .doOnError(error -> call.noteRemoteFailure())
                    .map(response -> watch(response, call));
        });
    }

    private static ClientResponse watch(ClientResponse response, Call call) {
        if (HttpErrors.isFailedReply(response.statusCode(), response.headers().asHttpHeaders())) {
            call.noteRemoteFailure();
        }
        // Spring subscribes again to release what is left of a body. That fails, but not because of the dependency.
        AtomicBoolean subscribed = new AtomicBoolean();
        return response.mutate()
                .body(body -> Flux.defer(
                        () -> subscribed.getAndSet(true) ? body : body.doOnError(error -> call.noteRemoteFailure())))
                .build();
    }
}
