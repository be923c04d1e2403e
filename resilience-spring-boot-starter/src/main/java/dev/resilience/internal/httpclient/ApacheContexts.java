package dev.resilience.internal.httpclient;

import dev.resilience.internal.failures.HttpErrors;
import dev.resilience.internal.support.HeaderNames;
import dev.resilience.internal.support.PrivateField;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;

/**
 * Observes the requests and replies of Apache's client. It stores each of them in its context, which is the only hook
 * for a single request. A context that Spring has created is replaced. Any other may belong to the application, which
 * may share it or read it later. That one is wrapped in a proxy, which takes a few microseconds more.
 */
final class ApacheContexts {
    private final PrivateField<HttpContext> context = PrivateField.optional(
            "org.springframework.http.client.HttpComponentsClientHttpRequest",
            "httpContext",
            HttpContext.class,
            "Apache HttpClient does not send our deadline and priority, and may repeat a request that was shed");

    private final PrivateField<Object> contextFactory = PrivateField.optional(
            "org.springframework.http.client.HttpComponentsClientHttpRequestFactory",
            "httpContextFactory",
            Object.class,
            "a guarded request through Apache HttpClient takes a little longer");

    /**
     * By default Apache sleeps and repeats a request after a 429 or a 503, unless the pause is longer than the response
     * timeout. So after a shed reply, the context reports the shortest possible timeout. The context may be shared, and
     * is not changed.
     */
    void preventRetryIfShed(ClientHttpRequest request, ClientHttpRequestFactory factory) {
        boolean madeBySpring = factory.getClass() == HttpComponentsClientHttpRequestFactory.class
                && contextFactory.exists()
                && contextFactory.read(factory) == null;
        watch(request, madeBySpring);
    }

    /** Runs the task on each hop's request just before it is sent. Returns false for another library's request. */
    boolean beforeEachHop(ClientHttpRequest request, Consumer<HttpRequest> task) {
        Watcher watcher = watch(request, false);
        if (watcher != null) {
            watcher.beforeEachHop = watcher.beforeEachHop.andThen(task);
        }
        return watcher != null;
    }

    /** Returns a watcher of the request's context, or null for another library's request. */
    private @Nullable Watcher watch(ClientHttpRequest request, boolean madeBySpring) {
        HttpContext given = context.read(request);
        if (given == null) {
            return null;
        }
        if (given instanceof WatchedContext watched) {
            return watched.watcher;
        }
        Watcher watcher = new Watcher();
        HttpClientContext original = HttpClientContext.castOrCreate(given);
        context.write(request, madeBySpring ? new WatchedContext(original, watcher) : proxy(original, watcher));
        return watcher;
    }

    private static HttpContext proxy(HttpClientContext original, Watcher watcher) {
        ProxyFactory proxy = new ProxyFactory();
        proxy.setTarget(original);
        proxy.setProxyTargetClass(true);
        proxy.addAdvice((MethodInterceptor) invocation -> {
            for (Object argument : invocation.getArguments()) {
                watcher.see(argument);
            }
            Object result = invocation.proceed();
            return result instanceof RequestConfig config ? watcher.toShow(config) : result;
        });
        return (HttpContext) proxy.getProxy();
    }

    private static final class Watcher {
        Consumer<HttpRequest> beforeEachHop = hop -> {};
        private volatile boolean shed;

        void see(@Nullable Object stored) {
            if (stored instanceof HttpResponse reply) {
                Header header = reply.getFirstHeader(HeaderNames.SHED);
                shed = header != null && HttpErrors.isShedPriority(header.getValue());
            } else if (stored instanceof HttpRequest hop) {
                shed = false;
                beforeEachHop.accept(hop);
            }
        }

        @Nullable
        RequestConfig toShow(@Nullable RequestConfig config) {
            return shed && config != null
                    ? RequestConfig.copy(config)
                            .setResponseTimeout(Timeout.ONE_MILLISECOND)
                            .build()
                    : config;
        }
    }

    /** Replaces a new context, which holds nothing but its configuration. */
    private static final class WatchedContext extends HttpClientContext {
        final Watcher watcher;

        WatchedContext(HttpClientContext original, Watcher watcher) {
            super(original);
            this.watcher = watcher;
            setRequestConfig(original.getRequestConfig());
        }

        @Override
        public void setRequest(HttpRequest request) {
            watcher.see(request);
            super.setRequest(request);
        }

        @Override
        public void setResponse(HttpResponse response) {
            watcher.see(response);
            super.setResponse(response);
        }

        @Override
        public @Nullable RequestConfig getRequestConfig() {
            return watcher.toShow(super.getRequestConfig());
        }
    }
}
