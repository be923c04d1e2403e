package dev.resilience.internal.feign;

import dev.resilience.internal.failures.HttpErrors;
import dev.resilience.internal.support.HeaderNames;
import dev.resilience.internal.support.PrivateField;
import feign.Client;
import feign.Request;
import feign.hc5.ApacheHttp5Client;
import java.io.IOException;
import java.net.URI;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.hc.client5.http.classic.methods.HttpUriRequestBase;
import org.apache.hc.client5.http.config.Configurable;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.CloseableHttpResponse;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.io.entity.HttpEntityWrapper;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.io.CloseMode;

/** Feign on Apache HttpClient. Feign builds a request that cannot be cancelled, so it is swapped for one that can. */
final class ApacheTransport extends Transport {
    private static final PrivateField<Object> APACHE = PrivateField.optional(
            "feign.hc5.ApacheHttp5Client",
            "client",
            Object.class,
            "Feign on Apache HttpClient does not send our headers, and may overrun its deadline");

    private final CloseableHttpClient apache;

    private ApacheTransport(Client client, CloseableHttpClient apache) {
        super(client);
        this.apache = apache;
    }

    static Transport around(Client client) {
        return APACHE.read(client) instanceof CloseableHttpClient apache
                ? new ApacheTransport(client, apache)
                : new Transport(client);
    }

    @Override
    Client stoppable(Consumer<Runnable> onStoppable) {
        return new ApacheHttp5Client(new Cancelling(onStoppable));
    }

    /** Cancelling ends every wait. */
    @Override
    Request.Options limitWaits(Request.Options options, int millis) {
        return options;
    }

    @Override
    Predicate<URI> redirectsFollowed(URI from) {
        return Transport::isHttp;
    }

    /** By default Apache sleeps and repeats a request after a 429 or a 503, unless its body cannot be sent again. */
    private static HttpEntity notRepeatedIfShed(HttpEntity entity, HttpContext context) {
        return new HttpEntityWrapper(entity) {
            @Override
            public boolean isRepeatable() {
                HttpResponse reply = HttpClientContext.castOrCreate(context).getResponse();
                Header shed = reply == null ? null : reply.getFirstHeader(HeaderNames.SHED);
                return super.isRepeatable() && (shed == null || !HttpErrors.isShedPriority(shed.getValue()));
            }
        };
    }

    /** Sends a cancellable copy of each request. It owns no resources, so closing it does nothing. */
    private final class Cancelling extends CloseableHttpClient implements Configurable {
        private final Consumer<Runnable> onStoppable;

        Cancelling(Consumer<Runnable> onStoppable) {
            this.onStoppable = onStoppable;
        }

        @Override
        @SuppressWarnings("deprecation") // Feign reads the body after the call has returned.
        protected CloseableHttpResponse doExecute(HttpHost target, ClassicHttpRequest request, HttpContext context)
                throws IOException {
            HttpUriRequestBase cancellable = new HttpUriRequestBase(request.getMethod(), URI.create("/"));
            cancellable.setScheme(request.getScheme());
            cancellable.setAuthority(request.getAuthority());
            cancellable.setPath(request.getPath());
            cancellable.setVersion(request.getVersion());
            cancellable.setHeaders(request.getHeaders());
            HttpEntity entity = request.getEntity();
            cancellable.setEntity(entity == null ? null : notRepeatedIfShed(entity, context));
            onStoppable.accept(cancellable::cancel);
            return apache.execute(target, cancellable, context);
        }

        @Override
        public RequestConfig getConfig() {
            return apache instanceof Configurable own ? own.getConfig() : RequestConfig.DEFAULT;
        }

        @Override
        public void close() {}

        @Override
        public void close(CloseMode mode) {}
    }
}
