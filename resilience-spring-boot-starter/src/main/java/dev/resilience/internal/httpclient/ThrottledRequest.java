package dev.resilience.internal.httpclient;

import dev.resilience.core.spi.Call;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpResponse;

/** A blocking request that is sent only if the {@link PeerThrottle} lets it through. */
final class ThrottledRequest extends RequestDecorator {
    private final Call call;
    private final PeerThrottle throttle;

    ThrottledRequest(ClientHttpRequest request, Call call, PeerThrottle throttle) {
        super(request);
        this.call = call;
        this.throttle = throttle;
    }

    @Override
    public ClientHttpResponse execute() throws IOException {
        PeerThrottle.Attempt attempt = throttle.begin(call, getMethod(), getURI());
        if (attempt == null) {
            return request.execute();
        }
        ShedReply refusal = attempt.refusal();
        if (refusal != null) {
            return new LocalResponse(refusal);
        }
        ClientHttpResponse response = request.execute();
        throttle.noteReply(attempt, getMethod(), getURI(), statusOf(response).value(), response.getHeaders());
        return response;
    }

    private static final class LocalResponse implements ClientHttpResponse {
        private final ShedReply reply;
        private final HttpHeaders headers = new HttpHeaders();

        LocalResponse(ShedReply reply) {
            this.reply = reply;
            reply.writeHeaders(headers::set);
        }

        @Override
        public HttpStatusCode getStatusCode() {
            return HttpStatusCode.valueOf(reply.status());
        }

        @Override
        public String getStatusText() {
            return reply.problem().title();
        }

        @Override
        public HttpHeaders getHeaders() {
            return headers;
        }

        /** A new stream each time, as a buffering client gives. */
        @Override
        public InputStream getBody() {
            return new ByteArrayInputStream(reply.problem().json().getBytes(StandardCharsets.UTF_8));
        }

        @Override
        public void close() {}
    }
}
