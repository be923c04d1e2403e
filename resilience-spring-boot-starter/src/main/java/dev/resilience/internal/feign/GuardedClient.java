package dev.resilience.internal.feign;

import dev.resilience.internal.httpclient.BlockingRequests;
import feign.Client;
import feign.Request;
import feign.Response;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.List;
import org.springframework.http.HttpMethod;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.web.util.UriComponentsBuilder;

/** Sends Feign's requests through the same decorators as RestClient's requests. */
final class GuardedClient implements Client {
    private final Transport transport;
    private final BlockingRequests requests;

    GuardedClient(Transport transport, BlockingRequests requests) {
        this.transport = transport;
        this.requests = requests;
    }

    @Override
    public Response execute(Request request, Request.Options options) throws IOException {
        return options instanceof BalancedClient.Attempts attempts
                ? attempts.send(this::send, request)
                : send(request, options);
    }

    private Response send(Request request, Request.Options options) throws IOException {
        if (!BlockingRequests.areNeeded()) {
            return transport.client.execute(request, options);
        }
        HttpMethod method = HttpMethod.valueOf(request.httpMethod().name());
        FeignRequest first = new FeignRequest(transport, request, options, method, request.url(), uriOf(request.url()));
        request.headers()
                .forEach((name, values) ->
                        values.forEach(value -> first.getHeaders().add(name, value)));
        List<FeignRequest> hops = new ArrayList<>(List.of(first));
        ClientHttpRequestFactory redirected = (uri, nextMethod) -> {
            FeignRequest next = new FeignRequest(transport, request, options, nextMethod, uri.toString(), uri);
            hops.add(next);
            return next;
        };
        ClientHttpRequest decorated = requests.decorate(
                first,
                redirected,
                options instanceof BalancedClient.Attempts attempts ? uriOf(attempts.serviceUrl) : null);
        byte[] body = request.body();
        if (body != null) {
            ((StreamingHttpOutputMessage) decorated).setBody(out -> out.write(body));
        }
        ClientHttpResponse reply = decorated.execute();
        return FeignResponse.restore(reply, hops.get(hops.size() - 1).received(), request);
    }

    /** The default client accepts characters that a URI must not have. */
    private static URI uriOf(String url) {
        try {
            return new URI(url);
        } catch (URISyntaxException unescaped) {
            return UriComponentsBuilder.fromUriString(url).build().toUri();
        }
    }
}
