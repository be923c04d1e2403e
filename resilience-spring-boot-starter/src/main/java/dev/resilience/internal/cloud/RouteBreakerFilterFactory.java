package dev.resilience.internal.cloud;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Kind;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.internal.http.gateway.RouteDeclarations;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.settings.SettingsTree;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.web.reactive.DispatcherHandler;
import reactor.core.publisher.Mono;

/** The gateway's {@code CircuitBreaker} filter, which the gateway itself supplies only for Resilience4j. */
final class RouteBreakerFilterFactory extends SpringCloudCircuitBreakerFilterFactory {
    /** Creates the filters of routes with no {@code fallbackUri}. It is null in that factory itself. */
    private final @Nullable RouteBreakerFilterFactory withoutFallback;

    RouteBreakerFilterFactory(CloudBreakers breakers, ObjectProvider<DispatcherHandler> dispatcher, boolean degrades) {
        super(new ReactiveBreakerFactory(breakers, degrades), dispatcher);
        withoutFallback = degrades ? new RouteBreakerFilterFactory(breakers, dispatcher, false) : null;
    }

    @Override
    public GatewayFilter apply(Config config) {
        return config.getFallbackUri() == null && withoutFallback != null
                ? withoutFallback.apply(config)
                : super.apply(config);
    }

    /** Refusals and timeouts are passed on, so that the first web filter writes their usual replies. */
    @Override
    protected Mono<Void> handleErrorWithoutFallback(Throwable error, boolean resumeWithoutError) {
        return resumeWithoutError && !(error instanceof RefusedException || error instanceof DeadlineExceededException)
                ? Mono.empty()
                : Mono.error(error);
    }

    /** Declares the breakers of the routes in the settings. A filter with no name has its route's id. */
    static GuardCompiler.Client declare(GatewayProperties gateway, CloudBreakers breakers, SettingsTree tree) {
        List<Runnable> checks = new ArrayList<>();
        for (RouteDefinition route : gateway.getRoutes()) {
            Stream.concat(gateway.getDefaultFilters().stream(), route.getFilters().stream())
                    .filter(filter -> NAME.equals(filter.getName()))
                    .flatMap(filter -> Stream.ofNullable(idOf(filter.getArgs(), route)))
                    .forEach(id -> {
                        String name = CloudBreakers.nameOf(id);
                        String where = "gateway route " + route.getId();
                        checks.add(breakers.declare(id, null, name, where));
                        if (tree.entries().containsKey(SettingsTree.Id.of(GuardKind.of(Kind.RETRY), name))) {
                            tree.report(where + ": " + RouteDeclarations.whyRetryIsRefused(name));
                        }
                    });
        }
        return () -> checks.forEach(Runnable::run);
    }

    private static @Nullable String idOf(Map<String, String> arguments, RouteDefinition route) {
        String name = RouteDeclarations.nameIn(arguments);
        return name.isBlank() ? route.getId() : name;
    }
}
