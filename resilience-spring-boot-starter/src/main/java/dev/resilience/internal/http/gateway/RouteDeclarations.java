package dev.resilience.internal.http.gateway;

import dev.resilience.core.spi.GuardKind;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.web.Canaries;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.springframework.cloud.gateway.config.GatewayProperties;
import org.springframework.cloud.gateway.filter.FilterDefinition;
import org.springframework.cloud.gateway.handler.predicate.PredicateDefinition;
import org.springframework.cloud.gateway.route.RouteDefinition;
import org.springframework.cloud.gateway.support.NameUtils;

/** Declares the guards that the routes in the settings name, and adds the routes' mistakes to the start-up report. */
public final class RouteDeclarations implements GuardCompiler.Client {
    private record Check(String where, Runnable step) {}

    private final GuardCompiler compiler;
    private final SettingsTree tree;
    private final ResilienceGatewayFilterFactory factory;
    private final List<Check> checks = new ArrayList<>();

    RouteDeclarations(
            GatewayProperties gateway,
            GuardCompiler compiler,
            SettingsTree tree,
            ResilienceGatewayFilterFactory factory,
            Canaries canaries) {
        this.compiler = compiler;
        this.tree = tree;
        this.factory = factory;
        declare("gateway default-filters", gateway.getDefaultFilters());
        for (RouteDefinition route : gateway.getRoutes()) {
            String where = "gateway route " + route.getId();
            declare(where, route.getFilters());
            for (PredicateDefinition predicate : route.getPredicates()) {
                if ("Canary".equals(predicate.getName())) {
                    checks.add(new Check(where, () -> canaries.includes(nameIn(predicate.getArgs()))));
                }
            }
        }
    }

    private void declare(String where, List<FilterDefinition> filters) {
        for (FilterDefinition filter : filters) {
            if ("Resilience".equals(filter.getName())) {
                var config = new ResilienceGatewayFilterFactory.Config();
                config.setName(nameIn(filter.getArgs()));
                config.setFallback(argument(filter.getArgs(), "fallback", 1));
                GuardKind.all().forEach(kind -> compiler.use(kind, config.getName(), where, Map.of()));
                checks.add(new Check(where, () -> factory.apply(config)));
            }
        }
    }

    /** The name among the arguments of a filter or a predicate. It is empty if there is none. */
    public static String nameIn(Map<String, String> arguments) {
        return argument(arguments, "name", 0);
    }

    /** An argument has a name in the long form, and a position in the short form. */
    private static String argument(Map<String, String> arguments, String name, int position) {
        return arguments.getOrDefault(name, arguments.getOrDefault(NameUtils.generateName(position), ""));
    }

    /** The message for a route that names a retry. */
    public static String whyRetryIsRefused(String name) {
        return "retries." + name + " cannot send a request's body again. Use the gateway's own Retry filter.";
    }

    @Override
    public void bind() {
        for (Check check : checks) {
            try {
                check.step.run();
            } catch (IllegalArgumentException e) {
                tree.report(check.where + ": " + e.getMessage());
            }
        }
    }
}
