package dev.resilience.internal.http;

import dev.resilience.core.spi.settings.Names;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ApplicationArguments;
import org.springframework.context.ApplicationContext;
import org.springframework.http.server.PathContainer;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** What the HTTP rule engine must know about the application: its web stack, and how it routes paths. */
public final class WebEnvironment {
    private static final String MATCHING = "spring.mvc.pathmatch.matching-strategy";
    private static final List<String> GATEWAYS = List.of(
            "org.springframework.cloud.gateway.handler.RoutePredicateHandlerMapping",
            "org.springframework.cloud.gateway.server.mvc.handler.ProxyExchange");

    /** Supplies the parser that the web stack uses for its controllers' patterns. */
    @FunctionalInterface
    public interface Patterns {
        PathPatternParser parser();
    }

    /** The patterns of the controllers and endpoints on the port that a request came to. */
    @FunctionalInterface
    public interface Handlers {
        Stream<PathPattern> patterns(RequestState request);
    }

    final ApplicationContext context;
    final ActuatorPaths actuator;
    private final Supplier<Boolean> gateway;
    private final Supplier<Handlers> handlers;
    final boolean reactive;
    final boolean web;

    WebEnvironment(ApplicationContext context) {
        this.context = context;
        // Boot 3.5 and 4 keep the reactive context's type in different packages.
        reactive = context.containsBean("resilienceRequestWebFilter");
        web = reactive || context.containsBean("resilienceRequestFilter");
        handlers = SingletonSupplier.of(
                () -> context.getBeanProvider(Handlers.class).getIfAvailable(() -> request -> Stream.empty()))::obtain;
        gateway = SingletonSupplier.of(() -> GATEWAYS.stream().anyMatch(this::hasBean))::obtain;
        actuator = new ActuatorPaths(context, reactive);
    }

    boolean hasBean(String type) {
        ClassLoader classes = context.getClassLoader();
        return ClassUtils.isPresent(type, classes)
                && context.getBeanNamesForType(ClassUtils.resolveClassName(type, classes), true, false).length > 0;
    }

    boolean hasResolver() {
        return HttpProperties.hasResolver(context);
    }

    boolean isGateway() {
        return gateway.get();
    }

    /**
     * Whether a request for one of the actuator's paths is answered here. A gateway passes on those that it has no
     * handler for, and another servlet serves the endpoints only if there is no Spring MVC, as under Jersey.
     */
    boolean servesActuator(RequestState request, PathContainer path) {
        if (request.isForOtherServlet()) {
            return !context.containsBean("dispatcherServlet");
        }
        return patternsFor(request, path).findAny().isPresent();
    }

    /**
     * Whether a controller matches the path exactly. A catch-all pattern does not count, because its handler interprets
     * the rest of the path itself.
     */
    boolean routesExactly(RequestState request, PathContainer path) {
        return patternsFor(request, path)
                .map(PathPattern::getPatternString)
                .anyMatch(pattern -> !pattern.contains("**") && !pattern.contains("{*"));
    }

    private Stream<PathPattern> patternsFor(RequestState request, PathContainer path) {
        return handlers.get().patterns(request).filter(pattern -> pattern.matches(path));
    }

    /**
     * Whether Boot has started this application with no web server. A bare context, such as a test of settings builds,
     * represents the web service and gets the same checks.
     */
    boolean isWorker() {
        return !web && context.getBeanNamesForType(ApplicationArguments.class, false, false).length > 0;
    }

    /** Why Spring may route a path that a rule does not match, or null if that cannot happen. */
    @Nullable
    String whyRulesMissPaths() {
        return !reactive && Names.same(context.getEnvironment().getProperty(MATCHING, ""), "ant-path-matcher")
                ? MATCHING + " is ant-path-matcher, which routes some paths that an HTTP rule would not"
                        + " match. Remove that setting."
                : null;
    }

    PathPatternParser parser() {
        return context.getBeanProvider(Patterns.class)
                .getIfAvailable(() -> () -> PathPatternParser.defaultInstance)
                .parser();
    }

    /** Many of a gateway's back ends ignore case. */
    PathPatternParser parserForRules() {
        if (!isGateway()) {
            return parser();
        }
        PathPatternParser ignoringCase = new PathPatternParser();
        ignoringCase.setCaseSensitive(false);
        return ignoringCase;
    }
}
