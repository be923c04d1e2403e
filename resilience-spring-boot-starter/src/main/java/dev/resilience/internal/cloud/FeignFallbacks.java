package dev.resilience.internal.cloud;

import dev.resilience.internal.methods.TargetFallbacks;
import dev.resilience.internal.support.PrivateField;
import feign.Capability;
import feign.InvocationHandlerFactory;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.openfeign.CircuitBreakerNameResolver;
import org.springframework.cloud.openfeign.FallbackFactory;
import org.springframework.context.annotation.Fallback;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Learns each Feign client's fallback as that client is built. It is public because Feign calls it by reflection. */
public final class FeignFallbacks implements TargetFallbacks, Capability, Ordered {
    private final PrivateField<FallbackFactory<?>> field = PrivateField.optional(
            "org.springframework.cloud.openfeign.FeignCircuitBreakerInvocationHandler",
            "nullableFallbackFactory",
            FallbackFactory.class,
            "a Feign client's fallback hides failures from the annotations on its methods");

    /** One entry for each client interface. */
    private final Map<Class<?>, FallbackFactory<?>> factories = new ConcurrentHashMap<>();

    private final ObjectProvider<CircuitBreakerNameResolver> resolvers;
    private final Environment environment;

    FeignFallbacks(ObjectProvider<CircuitBreakerNameResolver> resolvers, Environment environment) {
        this.resolvers = resolvers;
        this.environment = environment;
    }

    /** It comes first, because the capabilities for caches and meters wrap the handler. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public InvocationHandlerFactory enrich(InvocationHandlerFactory handlers) {
        return (target, dispatch) -> {
            InvocationHandler handler = handlers.create(target, dispatch);
            FallbackFactory<?> factory = field.read(handler);
            if (factory != null) {
                factories.put(target.type(), factory);
            }
            return handler;
        };
    }

    @Override
    public @Nullable Fallback of(Class<?> proxyType, Method method) {
        for (Class<?> type : FeignBreakers.clientTypesOf(proxyType).toList()) {
            FallbackFactory<?> factory = factories.get(type);
            Method declared = ClassUtils.getMethodIfAvailable(type, method.getName(), method.getParameterTypes());
            if (factory != null && declared != null) {
                CircuitBreakerNameResolver resolver = resolvers.getIfUnique();
                String id = resolver == null ? null : FeignBreakers.idOf(resolver, environment, type, declared);
                return new FeignFallback(factory, declared, id);
            }
        }
        return null;
    }
}
