package dev.resilience.internal.httpclient;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** Cancels a WebClient's exchange at the deadline, whether it waits for the headers or for the body. */
final class WebClientPostProcessor implements BeanPostProcessor, ExchangeFilterFunction {
    private final Supplier<OutgoingHeaders> propagation;
    private final BooleanSupplier watchesPlainClients;
    private final ReportingFilter reporting = new ReportingFilter();
    private final ThrottlingFilter throttling;

    WebClientPostProcessor(
            Supplier<OutgoingHeaders> propagation,
            Supplier<PeerThrottle> throttle,
            BooleanSupplier watchesPlainClients) {
        this.watchesPlainClients = watchesPlainClients;
        this.propagation = propagation;
        this.throttling = new ThrottlingFilter(throttle);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof WebClient client
                && HttpClientConfiguration.isSpringsOwn(client, WebClient.class)
                && watchesPlainClients.getAsBoolean()) {
            return client.mutate().filter(reporting).build();
        }
        return bean instanceof WebClient.Builder builder ? addTo(builder) : bean;
    }

    /** A builder that was copied from another has the filter already, and a second would count each request twice. */
    WebClient.Builder addTo(WebClient.Builder builder) {
        return builder.filters(filters -> {
            if (!filters.contains(this)) {
                filters.add(this);
            }
        });
    }

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return reporting.filter(request, reported -> throttling.filter(reported, sent -> beforeDeadline(sent, next)));
    }

    private ClientRequest withOurHeaders(ClientRequest request, Call call) {
        OutgoingHeaders ours = propagation.get();
        Consumer<ClientHttpRequest> given = request.httpRequest();
        return ClientRequest.from(request)
                .headers(headers -> ours.write(call, headers))
                .httpRequest(hop -> {
                    if (given != null) {
                        given.accept(hop);
                    }
                    Redirects.confine(hop.getNativeRequest(), hop.getHeaders(), ours);
                })
                .build();
    }

    private Mono<ClientResponse> beforeDeadline(ClientRequest request, ExchangeFunction next) {
        return Mono.deferContextual(context -> {
            Call call = context.getOrDefault(Call.class, CurrentCall.get());
            if (call == null) {
                return next.exchange(request);
            }
            ClientRequest sent = propagation.get().covers(request.url()) ? withOurHeaders(request, call) : request;
            DeadlineScope deadline = call.deadline();
            if (deadline == null) {
                return next.exchange(sent);
            }
            deadline.check(null);
            Object peer = List.of(WebClient.class, String.valueOf(request.url().getRawAuthority()));
            Mono<Boolean> expiry = Mono.create(sink -> sink.onDispose(
                    deadline.onExpiry(() -> deadline.time().execute(peer, () -> sink.success(true)))::close));
            Supplier<Throwable> late = () -> deadline.exceeded(null);
            return next.exchange(sent)
                    .timeout(expiry, Mono.error(late))
                    .map(response -> response.mutate()
                            .body(body -> body.timeout(expiry, chunk -> expiry, Mono.error(late)))
                            .build())
                    .flatMap(response -> OutgoingHeaders.ranOut(
                                    deadline, sent.headers(), response.headers().asHttpHeaders())
                            ? response.releaseBody().then(Mono.<ClientResponse>error(late))
                            : Mono.just(response));
        });
    }
}
