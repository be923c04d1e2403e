package dev.resilience.internal.httpclient;

import dev.resilience.internal.failures.HttpErrors;
import dev.resilience.internal.support.HeaderNames;
import dev.resilience.internal.support.PrivateField;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.protocol.HttpClientContext;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpRequest;
import org.apache.hc.core5.http.HttpResponse;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.util.Timeout;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.http.client.ClientHttpRequest;

/** Apache's client stores each request and reply in its context, which is the only hook that a single request has. */
final class ApacheContexts {
    private final PrivateField<HttpContext> context = PrivateField.optional(
            "org.springframework.http.client.HttpComponentsClientHttpRequest",
            "httpContext",
            HttpContext.class,
            "Apache HttpClient does not send our deadline and priority, and may repeat a request that was shed");

    /** Returns false for another library's request. */
    boolean intercept(ClientHttpRequest request, MethodInterceptor interceptor) {
        HttpContext given = context.read(request);
        if (given != null) {
            ProxyFactory proxy = new ProxyFactory();
            proxy.setTarget(HttpClientContext.castOrCreate(given));
            proxy.setProxyTargetClass(true);
            proxy.addAdvice(interceptor);
            context.write(request, (HttpContext) proxy.getProxy());
        }
        return given != null;
    }

    /**
     * By default Apache sleeps and repeats a request after a 429 or a 503, unless the pause is longer than the response
     * timeout. So after a shed reply it is shown the shortest timeout. The context may be shared, and is not changed.
     */
    void keepFromRepeatingIfShed(ClientHttpRequest request) {
        AtomicBoolean shed = new AtomicBoolean();
        intercept(request, invocation -> {
            for (Object argument : invocation.getArguments()) {
                if (argument instanceof HttpResponse reply) {
                    Header header = reply.getFirstHeader(HeaderNames.SHED);
                    shed.set(header != null && HttpErrors.isShedPriority(header.getValue()));
                } else if (argument instanceof HttpRequest) {
                    shed.set(false);
                }
            }
            Object result = invocation.proceed();
            return shed.get() && result instanceof RequestConfig config
                    ? RequestConfig.copy(config)
                            .setResponseTimeout(Timeout.ONE_MILLISECOND)
                            .build()
                    : result;
        });
    }
}
