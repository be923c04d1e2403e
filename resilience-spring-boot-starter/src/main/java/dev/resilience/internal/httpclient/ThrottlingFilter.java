package dev.resilience.internal.httpclient;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.internal.support.HeaderNames;
import java.net.URI;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpRequest;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.ExchangeStrategies;
import reactor.core.publisher.Mono;

/** Sends a WebClient's request only if the {@link PeerThrottle} lets it through. */
final class ThrottlingFilter implements ExchangeFilterFunction {
    private final Supplier<PeerThrottle> throttle;

    /**
     * The codecs of the latest shed reply. A filter cannot ask its client for them, and the defaults lack the
     * application's mapper.
     */
    private volatile @Nullable ExchangeStrategies codecs;

    ThrottlingFilter(Supplier<PeerThrottle> throttle) {
        this.throttle = throttle;
    }

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return Mono.deferContextual(context -> {
            Call call = context.getOrDefault(Call.class, CurrentCall.get());
            PeerThrottle.Attempt attempt =
                    call == null ? null : throttle.get().begin(call, request.method(), request.url());
            if (attempt == null) {
                return next.exchange(request);
            }
            ShedReply refusal = attempt.refusal();
            if (refusal != null) {
                return Mono.just(responseOf(refusal, request));
            }
            return next.exchange(request).doOnNext(response -> {
                int status = response.statusCode().value();
                HttpHeaders headers = response.headers().asHttpHeaders();
                if (response.statusCode().isError() && headers.getFirst(HeaderNames.SHED) != null) {
                    codecs = response.strategies();
                }
                throttle.get().noteReply(attempt, request.method(), request.url(), status, headers);
            });
        });
    }

    private ClientResponse responseOf(ShedReply reply, ClientRequest request) {
        ExchangeStrategies strategies = Objects.requireNonNullElseGet(codecs, ExchangeStrategies::withDefaults);
        return ClientResponse.create(HttpStatusCode.valueOf(reply.status()), strategies)
                .headers(headers -> reply.writeHeaders(headers::set))
                .body(reply.problem().json())
                .request(new UnsentRequest(request))
                .build();
    }

    /** Gives a {@code WebClientResponseException} its request, as a real exchange does. */
    private record UnsentRequest(ClientRequest request) implements HttpRequest {
        @Override
        public HttpMethod getMethod() {
            return request.method();
        }

        @Override
        public URI getURI() {
            return request.url();
        }

        @Override
        public HttpHeaders getHeaders() {
            return request.headers();
        }

        @Override
        public Map<String, Object> getAttributes() {
            return request.attributes();
        }
    }
}
