package dev.resilience.internal.http.webflux;

import dev.resilience.internal.failures.Refusals;
import dev.resilience.internal.support.PrivateField;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.MediaType;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMappingInfo;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;
import org.springframework.web.reactive.accept.RequestedContentTypeResolver;
import org.springframework.web.reactive.result.method.RequestMappingInfoHandlerMapping;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.server.NotAcceptableStatusException;
import org.springframework.web.server.ServerWebExchange;

/**
 * Keeps the starter's exceptions from every {@code @ExceptionHandler} that is not {@linkplain Refusals#dedicatedHandler
 * dedicated} to them, so that they reach {@link RequestWebFilter}. WebFlux has no hook between a controller and its
 * handlers, so this replaces the objects in which it looks them up.
 */
final class CatchAllBypass {
    private static final String LOOKUP =
            "org.springframework.web.reactive.result.method.annotation.ControllerMethodResolver";
    private static final String CONSEQUENCE = "an @ExceptionHandler for Exception also receives refusals and timeouts";

    private final PrivateField<Object> lookupOfAdapter = PrivateField.optional(
            RequestMappingHandlerAdapter.class.getName(), "methodResolver", Object.class, CONSEQUENCE);
    private final PrivateField<Map<Class<?>, ExceptionHandlerMethodResolver>> ofControllers =
            PrivateField.optional(LOOKUP, "exceptionHandlerCache", Map.class, CONSEQUENCE);
    private final PrivateField<Map<ControllerAdviceBean, ExceptionHandlerMethodResolver>> ofAdvices =
            PrivateField.optional(LOOKUP, "exceptionHandlerAdviceCache", Map.class, CONSEQUENCE);
    private final PrivateField<RequestedContentTypeResolver> acceptedTypes =
            PrivateField.optional(LOOKUP, "contentTypeResolver", RequestedContentTypeResolver.class, CONSEQUENCE);
    private final ExchangeProblemWriter problems;

    CatchAllBypass(ExchangeProblemWriter problems) {
        this.problems = problems;
    }

    /** Call it before the server starts. */
    void install(ApplicationContext context) {
        for (RequestMappingHandlerAdapter adapter : context.getBeanProvider(RequestMappingHandlerAdapter.class)) {
            Object lookup = lookupOfAdapter.read(adapter);
            var controllers = lookup == null ? null : ofControllers.read(lookup);
            var advices = lookup == null ? null : ofAdvices.read(lookup);
            if (lookup == null || controllers == null || advices == null || !acceptedTypes.exists()) {
                continue;
            }
            RequestedContentTypeResolver negotiation = adapter.getContentTypeResolver();
            acceptedTypes.write(lookup, exchange -> AcceptedType.all(negotiation, exchange));
            advices.replaceAll((advice, original) -> new Handlers(Objects.requireNonNull(advice.getBeanType())));
            context.getBeanProvider(RequestMappingInfoHandlerMapping.class).stream()
                    .flatMap(mapping -> mapping.getHandlerMethods().values().stream())
                    .map(HandlerMethod::getBeanType)
                    .distinct()
                    .forEach(controller -> {
                        try {
                            controllers.put(controller, new Handlers(controller));
                        } catch (IllegalStateException ambiguous) {
                            // Spring reports the same mistake when this controller first throws.
                        }
                    });
        }
    }

    /** The handlers of one controller or advice. */
    private final class Handlers extends ExceptionHandlerMethodResolver {
        Handlers(Class<?> type) {
            super(type);
        }

        @Override
        public @Nullable ExceptionHandlerMappingInfo resolveExceptionMapping(Throwable error, MediaType type) {
            if (!(type instanceof AcceptedType accepted)) {
                return super.resolveExceptionMapping(error, type);
            }
            if (error instanceof ExchangeProblemWriter.ErrorPageException) {
                return null;
            }
            boolean fromStarter = Refusals.find(error) != null
                    && !Refusals.hasStatedStatus(error)
                    && !accepted.exchange.getResponse().isCommitted();
            ExceptionHandlerMappingInfo found = fromStarter
                    ? Refusals.dedicatedHandler(this, error, accepted.plain)
                    : super.resolveExceptionMapping(error, accepted.plain);
            if (found != null) {
                problems.recordProblem(accepted.exchange, error);
            }
            return found;
        }
    }

    /** Spring passes only the exception and an accepted media type to a look-up, so this type carries the exchange. */
    private static final class AcceptedType extends MediaType {
        private final MediaType plain;
        private final transient ServerWebExchange exchange;

        private AcceptedType(MediaType plain, ServerWebExchange exchange) {
            super(plain);
            this.plain = plain;
            this.exchange = exchange;
        }

        static List<MediaType> all(RequestedContentTypeResolver negotiation, ServerWebExchange exchange) {
            try {
                return negotiation.resolveMediaTypes(exchange).stream()
                        .<MediaType>map(type -> new AcceptedType(type, exchange))
                        .toList();
            } catch (NotAcceptableStatusException malformed) {
                return List.of(new AcceptedType(ALL, exchange));
            }
        }
    }
}
