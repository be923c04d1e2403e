package dev.resilience.internal.http.webflux;

import dev.resilience.core.RefusedException;
import dev.resilience.internal.failures.Refusals;
import dev.resilience.internal.http.HttpRuleEngine;
import dev.resilience.internal.http.ProblemRenderer;
import dev.resilience.internal.http.ProblemResponses;
import dev.resilience.internal.http.RequestState;
import dev.resilience.internal.security.SecurityCors;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.core.codec.Encoder;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.codec.EncoderHttpMessageWriter;
import org.springframework.http.codec.HttpMessageWriter;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.cors.reactive.CorsConfigurationSource;
import org.springframework.web.cors.reactive.CorsUtils;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.adapter.WebHttpHandlerBuilder;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Writes problem replies to an exchange. */
public final class ExchangeProblemWriter {
    private static final String CODECS = WebHttpHandlerBuilder.SERVER_CODEC_CONFIGURER_BEAN_NAME;

    private final ProblemResponses problems;
    private final HttpRuleEngine rules;
    private final ProblemRenderer renderer;
    private final Supplier<List<HttpMessageWriter<?>>> codecs;
    private final Supplier<List<WebFilter>> cors;

    ExchangeProblemWriter(
            ProblemResponses problems, HttpRuleEngine rules, ProblemRenderer renderer, ApplicationContext context) {
        this.renderer = renderer;
        codecs = SingletonSupplier.of(() -> context.containsBean(CODECS)
                ? context.getBean(CODECS, ServerCodecConfigurer.class).getWriters()
                : ServerCodecConfigurer.create().getWriters())::obtain;
        this.problems = problems;
        this.rules = rules;
        cors = SingletonSupplier.of(() -> corsOf(context))::obtain;
    }

    /**
     * Everything that would have added CORS headers later in the chain. A handler mapping does so as it finds the
     * handler.
     */
    private static List<WebFilter> corsOf(ApplicationContext context) {
        List<WebFilter> all = new ArrayList<>(
                context.getBeanProvider(CorsWebFilter.class).stream().toList());
        if (SecurityCors.PRESENT) {
            all.add(SecurityCors.Reactive.filter(context));
        }
        context.getBeanProvider(CorsConfigurationSource.class).forEach(source -> all.add(new CorsWebFilter(source)));
        List<HandlerMapping> mappings =
                context.getBeanProvider(HandlerMapping.class).orderedStream().toList();
        all.add((exchange, chain) -> Flux.fromIterable(mappings)
                .concatMap(mapping -> mapping.getHandler(exchange))
                .next()
                .then());
        return all;
    }

    int statusOf(RefusedException refusal) {
        return problems.statusOf(refusal.reason());
    }

    /**
     * Writes the reply for a refusal or a timeout. Passes the error on if it is neither, or if the response is
     * committed.
     */
    Mono<Void> answer(ServerWebExchange exchange, Throwable error) {
        ProblemResponses.Problem problem = problems.of(error);
        return problem == null || exchange.getResponse().isCommitted() || Refusals.hasStatedStatus(error)
                ? Mono.error(error)
                : write(exchange, problem);
    }

    /** Records a refusal or a timeout that the application may answer itself. */
    void recordProblem(ServerWebExchange exchange, Throwable error) {
        ProblemResponses.Problem problem = problems.of(error);
        if (problem != null
                && !exchange.getResponse().isCommitted()
                && exchange.getAttribute(RequestState.ATTRIBUTE) instanceof RequestState state) {
            rules.outcomes().recordProblem(state, problem);
        }
    }

    /** Writes the reply, or ends with the error that makes Boot render the application's error page. */
    public Mono<Void> write(ServerWebExchange exchange, ProblemResponses.Problem problem) {
        rules.outcomes().recordProblem(exchange.getRequiredAttribute(RequestState.ATTRIBUTE), problem);
        if (exchange.getRequest().getHeaders().getOrigin() == null) {
            return send(exchange, problem);
        }
        ServerHttpResponse response = exchange.getResponse();
        HttpHeaders headers = response.getHeaders();
        return Flux.fromIterable(cors.get())
                .concatMap(filter -> headers.getAccessControlAllowOrigin() != null
                        ? Mono.empty()
                        : Mono.defer(() -> filter.filter(exchange, passed -> Mono.empty()))
                                .onErrorComplete())
                .then(Mono.defer(() -> {
                    if (response.isCommitted()) {
                        return Mono.empty();
                    }
                    if (headers.getAccessControlAllowOrigin() != null) {
                        // A browser hides a refused preflight from the page. So it succeeds, and the real request gets
                        // the refusal.
                        if (CorsUtils.isPreFlightRequest(exchange.getRequest())) {
                            response.setRawStatusCode(200);
                            return response.setComplete();
                        }
                        headers.add(HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS, ProblemResponses.EXPOSED_HEADERS);
                    }
                    return send(exchange, problem);
                }));
    }

    private Mono<Void> send(ServerWebExchange exchange, ProblemResponses.Problem problem) {
        RequestState state = exchange.getRequiredAttribute(RequestState.ATTRIBUTE);
        ServerHttpResponse response = exchange.getResponse();
        if (renderer.showsPage(state, problem)) {
            response.getHeaders().clearContentHeaders();
            problem.headers().forEach(response.getHeaders()::set);
            return Mono.error(new ErrorPageException(problem));
        }
        ProblemRenderer.Reply reply = renderer.render(state, problem, this::encode);
        response.setRawStatusCode(reply.status());
        HttpHeaders headers = response.getHeaders();
        reply.writeHeaders(headers::set, headers::add);
        headers.setContentLength(reply.body().length);
        return response.writeWith(Mono.just(response.bufferFactory().wrap(reply.body())));
    }

    @SuppressWarnings("unchecked") // The codec has said that it can write this class.
    private byte @Nullable [] encode(Object body, MediaType type) throws IOException {
        ResolvableType bodyType = ResolvableType.forInstance(body);
        for (HttpMessageWriter<?> writer : codecs.get()) {
            if (writer instanceof EncoderHttpMessageWriter<?> codec && codec.canWrite(bodyType, type)) {
                return ((Encoder<Object>) codec.getEncoder())
                        .encodeValue(body, DefaultDataBufferFactory.sharedInstance, bodyType, type, Map.of())
                        .asInputStream()
                        .readAllBytes();
            }
        }
        return null;
    }

    /** Asks Boot for the error page of a status. It has no stack trace. */
    static final class ErrorPageException extends ResponseStatusException {
        ErrorPageException(ProblemResponses.Problem problem) {
            super(HttpStatusCode.valueOf(problem.status()), problem.detail());
        }

        @Override
        public synchronized Throwable fillInStackTrace() {
            return this;
        }
    }
}
