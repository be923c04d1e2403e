package dev.resilience.internal.actuator;

import java.io.ByteArrayOutputStream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Applies {@link ActuatorBodies} on WebFlux, where only a write's body is ever read. */
final class ActuatorBodyWebFilter implements WebFilter, Ordered {
    private final @Nullable ActuatorBodies bodies;

    /** {@code bodies} is null if the starter is disabled. */
    ActuatorBodyWebFilter(@Nullable ActuatorBodies bodies) {
        this.bodies = bodies;
    }

    @Override
    public int getOrder() {
        return ActuatorBodies.FILTER_ORDER;
    }

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        ServerHttpRequest request = exchange.getRequest();
        ActuatorBodies validator = bodies;
        if (validator == null
                || !HttpMethod.POST.equals(request.getMethod())
                || !validator.covers(request.getPath().pathWithinApplication())) {
            return chain.filter(exchange);
        }
        Flux<byte[]> chunks = request.getBody().map(ActuatorBodyWebFilter::bytes);
        if (request.getHeaders().getContentLength() > ActuatorBodies.MAX_BYTES) {
            return refuseAndDiscard(chunks, exchange.getResponse());
        }
        ByteArrayOutputStream kept = new ByteArrayOutputStream();
        return chunks.skipWhile(chunk -> keepIfItFits(chunk, kept))
                .switchOnFirst((first, excess) -> {
                    if (first.hasValue()) {
                        return refuseAndDiscard(excess, exchange.getResponse());
                    }
                    if (first.hasError()) {
                        return excess.then();
                    }
                    byte[] body = kept.toByteArray();
                    ActuatorBodies.ErrorReply error =
                            validator.check(request.getHeaders().getFirst(HttpHeaders.CONTENT_TYPE), body);
                    return error != null
                            ? refuse(error, exchange.getResponse())
                            : chain.filter(buffered(exchange, body));
                })
                .then();
    }

    private static boolean keepIfItFits(byte[] chunk, ByteArrayOutputStream kept) {
        boolean fits = chunk.length <= ActuatorBodies.MAX_BYTES - kept.size();
        if (fits) {
            kept.writeBytes(chunk);
        }
        return fits;
    }

    /** An error while discarding means only that the client has its reply, and has stopped sending. */
    private static Mono<Void> refuseAndDiscard(Flux<byte[]> rest, ServerHttpResponse response) {
        return refuse(ActuatorBodies.TOO_LARGE, response)
                .then(rest.take(ActuatorBodies.LINGER).onErrorComplete().then());
    }

    private static byte[] bytes(DataBuffer buffer) {
        byte[] bytes = new byte[buffer.readableByteCount()];
        buffer.read(bytes);
        DataBufferUtils.release(buffer);
        return bytes;
    }

    private static ServerWebExchange buffered(ServerWebExchange exchange, byte[] body) {
        return exchange.mutate()
                .request(new ServerHttpRequestDecorator(exchange.getRequest()) {
                    @Override
                    public Flux<DataBuffer> getBody() {
                        return Flux.just(body)
                                .filter(bytes -> bytes.length > 0)
                                .map(exchange.getResponse().bufferFactory()::wrap);
                    }
                })
                .build();
    }

    private static Mono<Void> refuse(ActuatorBodies.ErrorReply error, ServerHttpResponse response) {
        response.setRawStatusCode(error.status());
        response.getHeaders().setContentType(MediaType.APPLICATION_JSON);
        // A servlet container would otherwise hold the reply back until the rest is discarded.
        return response.writeAndFlushWith(
                Mono.just(Mono.fromSupplier(() -> response.bufferFactory().wrap(error.json()))));
    }

    /** Boot loads it into the context that serves the actuator, which is a child context on a management port. */
    @ManagementContextConfiguration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static final class Registration {
        @Bean
        WebFilter resilienceActuatorBodyWebFilter(ObjectProvider<ActuatorBodies> unlessDisabled) {
            return new ActuatorBodyWebFilter(unlessDisabled.getIfAvailable());
        }
    }
}
