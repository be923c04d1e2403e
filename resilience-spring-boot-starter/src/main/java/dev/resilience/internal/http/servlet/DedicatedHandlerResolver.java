package dev.resilience.internal.http.servlet;

import dev.resilience.internal.failures.Refusals;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.http.MediaType;
import org.springframework.web.HttpMediaTypeNotAcceptableException;
import org.springframework.web.context.request.ServletWebRequest;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMappingInfo;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.mvc.method.annotation.ExceptionHandlerExceptionResolver;
import org.springframework.web.servlet.mvc.method.annotation.ServletInvocableHandlerMethod;

/** Calls an {@code @ExceptionHandler} as the application's resolver does, but only a {@linkplain Refusals#dedicatedHandler dedicated} one. */
final class DedicatedHandlerResolver extends ExceptionHandlerExceptionResolver {
    private final ExceptionHandlerExceptionResolver original;

    /** One entry for each controller. */
    private final Map<Class<?>, ExceptionHandlerMethodResolver> controllers = new ConcurrentHashMap<>();

    DedicatedHandlerResolver(ExceptionHandlerExceptionResolver original) {
        this.original = original;
        Optional.ofNullable(original.getArgumentResolvers()).ifPresent(all -> setArgumentResolvers(all.getResolvers()));
        Optional.ofNullable(original.getReturnValueHandlers())
                .ifPresent(all -> setReturnValueHandlers(all.getHandlers()));
    }

    @Override
    protected boolean hasGlobalExceptionHandlers() {
        return !original.getExceptionHandlerAdviceCache().isEmpty();
    }

    @Override
    protected @Nullable ServletInvocableHandlerMethod getExceptionHandlerMethod(
            @Nullable HandlerMethod handler, Exception error, ServletWebRequest request) {
        Class<?> controller = null;
        if (handler != null) {
            Method local = find(
                    controllers.computeIfAbsent(handler.getBeanType(), ExceptionHandlerMethodResolver::new),
                    error,
                    request);
            if (local != null) {
                return new ServletInvocableHandlerMethod(handler.getBean(), local, original.getApplicationContext());
            }
            controller = AopUtils.getTargetClass(handler.getBean());
        }
        for (var advice : original.getExceptionHandlerAdviceCache().entrySet()) {
            Method global =
                    advice.getKey().isApplicableToBeanType(controller) ? find(advice.getValue(), error, request) : null;
            if (global != null) {
                return new ServletInvocableHandlerMethod(
                        advice.getKey().resolveBean(), global, original.getApplicationContext());
            }
        }
        return null;
    }

    private @Nullable Method find(ExceptionHandlerMethodResolver handlers, Exception error, ServletWebRequest request) {
        for (MediaType type : handlers.hasExceptionMappings() ? acceptedTypes(request) : List.<MediaType>of()) {
            ExceptionHandlerMappingInfo found = Refusals.dedicatedHandler(handlers, error, type);
            if (found != null) {
                if (!found.getProducibleTypes().isEmpty()) {
                    request.getRequest()
                            .setAttribute(HandlerMapping.PRODUCIBLE_MEDIA_TYPES_ATTRIBUTE, found.getProducibleTypes());
                }
                return found.getHandlerMethod();
            }
        }
        return null;
    }

    private List<MediaType> acceptedTypes(ServletWebRequest request) {
        try {
            return original.getContentNegotiationManager().resolveMediaTypes(request);
        } catch (HttpMediaTypeNotAcceptableException malformed) {
            return List.of(MediaType.ALL);
        }
    }
}
