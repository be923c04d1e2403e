package dev.resilience.internal.methods;

import java.lang.reflect.Method;
import java.util.Set;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.stereotype.Controller;

/**
 * Distinguishes a controller's handler methods from its other methods, which Spring may call several times for one
 * request.
 */
final class Controllers {
    static final String REQUEST_MAPPING = "org.springframework.web.bind.annotation.RequestMapping";
    private static final String HTTP_EXCHANGE = "org.springframework.web.service.annotation.HttpExchange";

    /** Annotations that are composed of these, such as {@code @GetMapping}, match too. */
    private static final Set<String> MAPPINGS = Set.of(
            REQUEST_MAPPING,
            HTTP_EXCHANGE,
            "org.springframework.messaging.handler.annotation.MessageMapping",
            "org.springframework.messaging.simp.annotation.SubscribeMapping",
            "org.springframework.messaging.rsocket.annotation.ConnectMapping",
            "org.springframework.messaging.rsocket.service.RSocketExchange",
            "org.springframework.graphql.data.method.annotation.SchemaMapping",
            "org.springframework.graphql.data.method.annotation.BatchMapping",
            "org.springframework.graphql.data.federation.EntityMapping");

    private Controllers() {}

    /** A {@code @Controller} with no mapped method, such as one behind a router function, counts as a plain bean. */
    static boolean hasHandlers(Class<?> type) {
        return AnnotatedElementUtils.hasAnnotation(type, Controller.class)
                && BeanMethods.of(type).stream().anyMatch(Controllers::isHandler);
    }

    /**
     * Whether the method handles an HTTP request. The mappings alone do not show that, since HTTP clients have them
     * too.
     */
    static boolean handlesRequests(Class<?> type, Method method) {
        if (!AnnotatedElementUtils.hasAnnotation(type, Controller.class)) {
            return false;
        }
        MergedAnnotations annotations = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
        return annotations.isPresent(REQUEST_MAPPING) || annotations.isPresent(HTTP_EXCHANGE);
    }

    static boolean isHandler(Method method) {
        MergedAnnotations annotations = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
        return MAPPINGS.stream().anyMatch(annotations::isPresent);
    }
}
