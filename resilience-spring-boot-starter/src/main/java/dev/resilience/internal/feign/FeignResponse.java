package dev.resilience.internal.feign;

import feign.Request;
import feign.Response;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpResponse;

/** Adapts a Feign response to Spring's {@link ClientHttpResponse}, and back. */
final class FeignResponse implements ClientHttpResponse {
    private final Response response;
    private final HttpHeaders headers = new HttpHeaders();

    FeignResponse(Response response) {
        this.response = response;
        response.headers().forEach((name, values) -> values.forEach(value -> headers.add(name, value)));
    }

    /**
     * Returns the response for Feign, whose body is read through the decorators.
     *
     * @param received what the client returned, or null if the request was refused locally
     */
    static Response restore(ClientHttpResponse decorated, @Nullable Response received, Request request)
            throws IOException {
        if (received == null) {
            Map<String, Collection<String>> headers = new HashMap<>();
            decorated.getHeaders().forEach(headers::put);
            return Response.builder()
                    .request(request)
                    .status(decorated.getStatusCode().value())
                    .reason(decorated.getStatusText())
                    .headers(headers)
                    .body(decorated.getBody().readAllBytes())
                    .build();
        }
        Response.Body body = received.body();
        return body == null || body.isRepeatable()
                ? received
                : received.toBuilder().body(new Body(decorated, body.length())).build();
    }

    @Override
    public HttpStatusCode getStatusCode() {
        return HttpStatusCode.valueOf(response.status());
    }

    @Override
    public String getStatusText() {
        return Objects.requireNonNullElse(response.reason(), "");
    }

    @Override
    public HttpHeaders getHeaders() {
        return headers;
    }

    @Override
    public InputStream getBody() throws IOException {
        return response.body() == null
                ? InputStream.nullInputStream()
                : response.body().asInputStream();
    }

    @Override
    public void close() {
        response.close();
    }

    private record Body(
            ClientHttpResponse decorated, @Nullable Integer length) implements Response.Body {
        @Override
        public boolean isRepeatable() {
            return false;
        }

        @Override
        public InputStream asInputStream() throws IOException {
            return decorated.getBody();
        }

        @Override
        public Reader asReader(Charset charset) throws IOException {
            return new InputStreamReader(asInputStream(), charset);
        }

        @Override
        public void close() {
            decorated.close();
        }
    }
}
