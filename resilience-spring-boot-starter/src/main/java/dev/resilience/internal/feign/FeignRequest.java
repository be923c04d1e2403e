package dev.resilience.internal.feign;

import dev.resilience.internal.httpclient.AdaptedRequest;
import feign.Request;
import feign.Response;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.ClientHttpResponse;

/** Adapts a Feign request, or one that follows its redirect, to Spring's {@code ClientHttpRequest}. */
final class FeignRequest implements AdaptedRequest, StreamingHttpOutputMessage {
    private final Transport transport;
    private final Request original;
    private final HttpMethod method;
    private final String url;
    private final URI uri;
    private final HttpHeaders headers = new HttpHeaders();
    private final Map<String, Object> attributes = new HashMap<>();
    private Request.Options options;
    private boolean hasBody;
    private @Nullable Response received;
    private volatile @Nullable Runnable stop;

    FeignRequest(
            Transport transport, Request original, Request.Options options, HttpMethod method, String url, URI uri) {
        this.transport = transport;
        this.original = original;
        this.options = options;
        this.method = method;
        this.url = url;
        this.uri = uri;
    }

    @Override
    public ClientHttpResponse execute() throws IOException {
        Map<String, Collection<String>> sent = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        headers.forEach(sent::put);
        Request request = Request.create(
                Request.HttpMethod.valueOf(method.name()),
                url,
                sent,
                hasBody ? original.body() : null,
                original.charset(),
                original.requestTemplate());
        received = transport.stoppable(action -> stop = action).execute(request, options);
        return new FeignResponse(received);
    }

    /** Null if the request was not sent. */
    @Nullable
    Response received() {
        return received;
    }

    @Override
    public Object client() {
        return transport.client;
    }

    @Override
    public void limitWaits(int millis) {
        options = transport.limitWaits(options, millis);
    }

    @Override
    public boolean stop() {
        Runnable action = stop;
        if (action != null) {
            action.run();
        }
        return action != null;
    }

    @Override
    public @Nullable Predicate<URI> takeOverRedirects() {
        Predicate<URI> followed = transport.redirectsFollowed(uri);
        if (followed == null) {
            return null;
        }
        if (!options.isFollowRedirects()) {
            return NO_REDIRECTS;
        }
        options = Transport.options(options.connectTimeoutMillis(), options.readTimeoutMillis(), false);
        return followed;
    }

    /** The body is always that of the original request, so it need not be copied. */
    @Override
    public void setBody(Body body) {
        hasBody = true;
    }

    @Override
    public OutputStream getBody() {
        throw new UnsupportedOperationException("Feign has written the body already");
    }

    @Override
    public HttpMethod getMethod() {
        return method;
    }

    @Override
    public URI getURI() {
        return uri;
    }

    @Override
    public HttpHeaders getHeaders() {
        return headers;
    }

    @Override
    public Map<String, Object> getAttributes() {
        return attributes;
    }
}
