package dev.resilience.internal.httpclient;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.internal.failures.HttpErrors;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpResponse;

/** A blocking request that tells the breakers around it when it fails, because the application may catch the error. */
final class ReportingRequest extends RequestDecorator {
    private final Call call;

    private ReportingRequest(ClientHttpRequest request, Call call) {
        super(request);
        this.call = call;
    }

    static ClientHttpRequest around(ClientHttpRequest request) {
        Call call = CurrentCall.get();
        return call != null && call.isUnderBreaker() ? new ReportingRequest(request, call) : request;
    }

    @Override
    public ClientHttpResponse execute() throws IOException {
        ClientHttpResponse received = reporting(request::execute);
        if (HttpErrors.isFailedReply(reporting(() -> statusOf(received)), received.getHeaders())) {
            call.noteRemoteFailure();
        }
        return new ResponseDecorator(received) {
            @Override
            public InputStream getBody() throws IOException {
                // HttpURLConnection throws for the missing body of any error reply, which is already classified.
                return getStatusCode().isError() ? response.getBody() : new Stream(reporting(response::getBody));
            }
        };
    }

    private <T> T reporting(Step<T> step) throws IOException {
        try {
            return step.run();
        } catch (IOException | RuntimeException e) {
            call.noteRemoteFailure();
            throw e;
        }
    }

    private final class Stream extends FilterInputStream {
        Stream(InputStream body) {
            super(body);
        }

        @Override
        public int read() throws IOException {
            return reporting(in::read);
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            return reporting(() -> in.read(buffer, offset, length));
        }
    }
}
