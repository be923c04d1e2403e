package dev.resilience.internal.httpclient;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.web.reactive.function.BodyInserter;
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
    private final WebClientRedirects redirects = new WebClientRedirects();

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
                && HttpClientConfiguration.isDefaultImplementation(client, WebClient.class)
                && watchesPlainClients.getAsBoolean()) {
            return client.mutate().filter(reporting).build();
        }
        return bean instanceof WebClient.Builder builder ? inspectOnBuild(addFilter(builder)) : bean;
    }

    /** The application may still set a connector of its own, so it is inspected in {@code build()}. */
    private Object inspectOnBuild(WebClient.Builder builder) {
        if (!builder.getClass().getName().equals(WebClientRedirects.BUILDER)) {
            return builder;
        }
        ProxyFactory proxy = new ProxyFactory(builder);
        proxy.addAdvice(
                (MethodInterceptor) invocation -> switch (invocation.getMethod().getName()) {
                    case "clone" -> inspectOnBuild(builder.clone());
                    case "build" -> redirects.inspect(builder.clone()).build();
                    default -> invocation.proceed();
                });
        return proxy.getProxy();
    }

    /** Prepares a builder whose connector has been set. */
    WebClient.Builder addTo(WebClient.Builder builder) {
        return redirects.inspect(addFilter(builder));
    }

    /** A builder that was copied from another has the filter already, and a second would count each request twice. */
    private WebClient.Builder addFilter(WebClient.Builder builder) {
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

    /**
     * A later filter may replace the body or, as a load balancer does, drop the callback. So both restrict the headers.
     */
    private ClientRequest withPropagatedHeaders(ClientRequest request, Call call) {
        OutgoingHeaders outgoing = propagation.get();
        return ClientRequest.from(request)
                .headers(headers -> outgoing.write(call, headers))
                .httpRequest(hop -> WebClientRedirects.restrictHeaders(hop, outgoing))
                .body((ClientHttpRequest hop, BodyInserter.Context context) -> {
                    WebClientRedirects.restrictHeaders(hop, outgoing);
                    return request.body().insert(hop, context);
                })
                .build();
    }

    private Mono<ClientResponse> beforeDeadline(ClientRequest request, ExchangeFunction next) {
        return Mono.deferContextual(context -> {
            Call call = context.getOrDefault(Call.class, CurrentCall.get());
            if (call == null) {
                return next.exchange(request);
            }
            ClientRequest sent =
                    propagation.get().covers(request.url()) ? withPropagatedHeaders(request, call) : request;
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
