package dev.resilience.internal.httpclient;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.http.client.support.HttpRequestWrapper;

/** Delegates everything except {@code execute} to another request, and does not buffer a streamed body. */
abstract class RequestDecorator extends HttpRequestWrapper implements ClientHttpRequest, StreamingHttpOutputMessage {
    interface Step<T> {
        T run() throws IOException;
    }

    final ClientHttpRequest request;

    RequestDecorator(ClientHttpRequest request) {
        super(request);
        this.request = request;
    }

    @Override
    public OutputStream getBody() throws IOException {
        return request.getBody();
    }

    @Override
    public void setBody(Body body) {
        setBody(request, body);
    }

    static void setBody(ClientHttpRequest request, Body body) {
        if (request instanceof StreamingHttpOutputMessage streaming) {
            streaming.setBody(body);
            return;
        }
        try {
            body.writeTo(request.getBody());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The status of a response. HttpURLConnection can fail to read it, and the response is then closed. */
    static HttpStatusCode statusOf(ClientHttpResponse response) throws IOException {
        try {
            return response.getStatusCode();
        } catch (IOException | RuntimeException e) {
            response.close();
            throw e;
        }
    }
}
