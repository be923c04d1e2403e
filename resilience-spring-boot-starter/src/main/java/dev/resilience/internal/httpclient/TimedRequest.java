package dev.resilience.internal.httpclient;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.internal.support.HeaderNames;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import org.apache.commons.logging.LogFactory;
import org.apache.hc.core5.concurrent.Cancellable;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpResponse;

/**
 * A blocking request that ends at the deadline. An interrupt ends the wait for headers in the JDK's client, Reactor's and
 * Jetty's, and closing the body ends a read of it. Apache's client and {@code HttpURLConnection} ignore both, and are
 * stopped through their own request.
 */
final class TimedRequest extends RequestDecorator {
    private final DeadlineScope deadline;
    private final ClientFields fields;

    /** The timer's key. Stopping a request may block, which must not delay the requests to other hosts. */
    private final String peer;

    /** Read early, since {@link Redirects} may move the header into the library's own request. */
    private final @Nullable String timeSent;

    private volatile @Nullable InputStream received;

    TimedRequest(ClientHttpRequest request, DeadlineScope deadline, ClientFields fields) {
        super(request);
        this.deadline = deadline;
        this.fields = fields;
        this.timeSent = request.getHeaders().getFirst(HeaderNames.TIMEOUT);
        this.peer = String.valueOf(request.getURI().getRawAuthority());
    }

    @Override
    public ClientHttpResponse execute() throws IOException {
        deadline.check(null);
        HttpURLConnection connection = fields.connectionOf(request);
        int left = (int) Math.min(Integer.MAX_VALUE, deadline.remaining().toMillis() + 1);
        if (request instanceof AdaptedRequest adapted) {
            adapted.limitWaits(left);
        } else if (connection != null) {
            // No other thread can stop it while it connects or reads a body.
            connection.setConnectTimeout(AdaptedRequest.shorter(connection.getConnectTimeout(), left));
            connection.setReadTimeout(AdaptedRequest.shorter(connection.getReadTimeout(), left));
        }
        Response response = new Response(beforeDeadline(request::execute));
        if (OutgoingHeaders.ranOut(deadline, timeSent, response.getHeaders())) {
            response.close();
            throw deadline.exceeded(null);
        }
        return response;
    }

    private <T> T beforeDeadline(Step<T> step) throws IOException {
        Interrupter interrupter = deadline.interruptOnExpiry();
        DeadlineScope.Timer timer = deadline.repeatOnExpiry(peer, this::stop);
        try (interrupter;
                timer) {
            return step.run();
        } catch (IOException | RuntimeException e) {
            deadline.check(e instanceof DeadlineExceededException ? e.getCause() : e);
            throw e;
        }
    }

    private void stop() {
        try {
            if (request instanceof AdaptedRequest adapted && adapted.stop()) {
                return;
            }
            Object apache = fields.apacheRequestOf(request);
            HttpURLConnection connection = fields.connectionOf(request);
            InputStream body = received;
            if (apache != null) {
                ((Cancellable) apache).cancel();
            } else if (connection != null) {
                connection.disconnect();
            } else if (body != null) {
                body.close();
            }
        } catch (IOException | RuntimeException e) {
            LogFactory.getLog(TimedRequest.class).debug("Could not stop a request at its deadline", e);
        }
    }

    private final class Response extends ResponseDecorator {
        private @Nullable InputStream body;

        Response(ClientHttpResponse response) {
            super(response);
        }

        @Override
        public InputStream getBody() throws IOException {
            InputStream latest = beforeDeadline(response::getBody); // A buffering client starts a new stream each time.
            if (body == null || !latest.equals(received)) {
                received = latest;
                body = new TimedStream(latest);
            }
            return body;
        }

        /** Spring reads the rest of the body when it closes a response, and that can stall too. */
        @Override
        public void close() {
            try {
                received = received != null ? received : beforeDeadline(response::getBody);
            } catch (IOException | RuntimeException noBody) {
                received = null;
            }
            DeadlineScope.Timer timer = deadline.repeatOnExpiry(peer, TimedRequest.this::stop);
            try (timer) {
                response.close();
            }
        }
    }

    private final class TimedStream extends FilterInputStream {
        TimedStream(InputStream body) {
            super(body);
        }

        @Override
        public int read() throws IOException {
            return failIfLate(beforeDeadline(in::read));
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            return failIfLate(beforeDeadline(() -> in.read(buffer, offset, length)));
        }

        /** A stream that we have closed may look as if it had ended. */
        private int failIfLate(int read) {
            deadline.check(null);
            return read;
        }

        @Override
        public void close() throws IOException {
            beforeDeadline(() -> {
                in.close();
                return true;
            });
        }
    }
}
