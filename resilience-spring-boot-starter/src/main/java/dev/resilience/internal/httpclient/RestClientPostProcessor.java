package dev.resilience.internal.httpclient;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.NativeDetector;
import org.springframework.core.ResolvableType;
import org.springframework.http.client.AbstractClientHttpRequestFactoryWrapper;
import org.springframework.http.client.BufferingClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/**
 * Wraps the request factory of each RestClient and RestTemplate that a builder bean makes. An interceptor could not
 * reach the request that must be stopped, and would buffer every upload in memory.
 */
final class RestClientPostProcessor implements BeanPostProcessor {

    private final ClientFields fields = new ClientFields();
    private final BlockingRequests requests;
    private final BooleanSupplier watchesPlainClients;

    RestClientPostProcessor(
            Supplier<OutgoingHeaders> propagation,
            Supplier<PeerThrottle> throttle,
            BooleanSupplier watchesPlainClients) {
        this.watchesPlainClients = watchesPlainClients;
        this.requests = new BlockingRequests(fields, propagation, throttle);
    }

    BlockingRequests requests() {
        return requests;
    }

    @Override
    @SuppressWarnings("removal") // Applications still have RestTemplate beans.
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof RestClient.Builder builder) {
            return wrapOnBuild(builder);
        }
        if (bean instanceof RestTemplate && watchesPlainClients.getAsBoolean()) {
            return wrapFactory(bean, false);
        }
        if (bean instanceof RestClient client
                && HttpClientConfiguration.isDefaultImplementation(client, RestClient.class)
                && watchesPlainClients.getAsBoolean()) {
            return wrapFactory(withFactory(client.mutate()), false).build();
        }
        String type = bean.getClass().getName();
        return type.startsWith("org.springframework.boot.") && type.endsWith(".RestTemplateBuilder")
                ? customized(bean)
                : bean;
    }

    /** The application may still set a factory of its own, so the wrapping waits for {@code build()}. */
    private Object wrapOnBuild(RestClient.Builder builder) {
        ProxyFactory proxy = new ProxyFactory(builder);
        proxy.addAdvice((MethodInterceptor)
                invocation -> switch (invocation.getMethod().getName()) {
                    case "clone" -> wrapOnBuild(builder.clone());
                    case "build" -> wrapFactory(withFactory(builder.clone())).build();
                    default -> invocation.proceed();
                });
        return proxy.getProxy();
    }

    /** A bean made by {@code RestClient.builder()} has no factory until Spring picks one for a client. */
    private RestClient.Builder withFactory(RestClient.Builder builder) {
        ClientHttpRequestFactory picked = fields.factoryOf(builder) == null ? fields.factoryOf(builder.build()) : null;
        return picked == null ? builder : builder.requestFactory(picked);
    }

    /** Boot 3 and 4 keep the builder and its customizer in different packages. */
    private Object customized(Object builder) {
        Method add = ClassUtils.getMethod(builder.getClass(), "additionalCustomizers", Collection.class);
        Class<?> customizer =
                ResolvableType.forMethodParameter(add, 0).getGeneric().toClass();
        Object wrapping = ProxyFactory.getProxy(customizer, (MethodInterceptor)
                invocation -> invocation.getArguments().length == 1
                        ? wrapFactory(Objects.requireNonNull(invocation.getArguments()[0]))
                        : "deadlines");
        return Objects.requireNonNull(ReflectionUtils.invokeMethod(add, builder, List.of(wrapping)));
    }

    <T> T wrapFactory(T owner) {
        return wrapFactory(owner, true);
    }

    /** Without {@code deadlines}, the requests only report their failures. */
    private <T> T wrapFactory(T owner, boolean deadlines) {
        ClientHttpRequestFactory factory = fields.factoryOf(owner);
        if (factory != null) {
            if (owner instanceof RestClient.Builder builder) {
                builder.requestFactory(wrap(factory, false, deadlines));
            } else {
                new BeanWrapperImpl(owner).setPropertyValue("requestFactory", wrap(factory, true, deadlines));
            }
        }
        return owner;
    }

    /**
     * A RestTemplate exposes its factory, and applications cast it, so its type is kept. A buffering factory stays
     * outermost, because it would hide the request that must be stopped.
     */
    private ClientHttpRequestFactory wrap(ClientHttpRequestFactory factory, boolean keepType, boolean deadlines) {
        Class<?> type = factory.getClass();
        if (factory instanceof Timed) {
            return factory;
        } else if (type == BufferingClientHttpRequestFactory.class) {
            return new BufferingClientHttpRequestFactory(
                    wrap(((BufferingClientHttpRequestFactory) factory).getDelegate(), false, deadlines));
        }
        UnaryOperator<ClientHttpRequest> decorate =
                request -> deadlines ? requests.decorate(request, factory, null) : ReportingRequest.around(request);
        ClientHttpRequestFactory plain = (uri, method) -> decorate.apply(factory.createRequest(uri, method));
        if (!keepType
                || NativeDetector.inNativeImage()
                || Modifier.isFinal(type.getModifiers())
                || factory instanceof AbstractClientHttpRequestFactoryWrapper) {
            return deadlines ? (Timed) plain::createRequest : plain;
        }
        ProxyFactory proxy = new ProxyFactory(factory);
        proxy.setProxyTargetClass(true);
        if (deadlines) {
            proxy.addInterface(Timed.class);
        }
        proxy.addAdvice((MethodInterceptor) invocation -> {
            Object result = invocation.proceed();
            return result instanceof ClientHttpRequest request ? decorate.apply(request) : result;
        });
        return (ClientHttpRequestFactory) proxy.getProxy();
    }

    /**
     * Marks a factory that needs no more wrapping. It is public for proxy classes that are generated in other packages.
     */
    public interface Timed extends ClientHttpRequestFactory {}
}
