package dev.resilience.internal.http;

import dev.resilience.core.spi.settings.Names;
import dev.resilience.internal.methods.RuleUsages;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.internal.support.TestContexts;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.http.server.PathContainer;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/**
 * What the HTTP rule engine must know about the application: how it reads paths and addresses, and where its actuator
 * is.
 */
public final class WebEnvironment {
    private static final String HEALTH_GROUPS = "management.endpoint.health.group";
    private static final String ON_SERVER = "server:";
    private static final String MATCHING = "spring.mvc.pathmatch.matching-strategy";
    private static final String UNDERTOW =
            "org.springframework.boot.web.embedded.undertow.ConfigurableUndertowWebServerFactory";
    private static final String HIDDEN_PEER =
            "Tomcat's RemoteIpValve takes every private address for a proxy, so a client"
                    + " that has one can claim any other. List your proxies in the valve's internalProxies.";
    private static final List<String> GATEWAYS = List.of(
            "org.springframework.cloud.gateway.handler.RoutePredicateHandlerMapping",
            "org.springframework.cloud.gateway.server.mvc.handler.ProxyExchange");

    /** How a web stack reads the patterns of its controllers. */
    @FunctionalInterface
    public interface Patterns {
        PathPatternParser parser();
    }

    /** The patterns of the controllers and endpoints on the port that a request came to. */
    @FunctionalInterface
    public interface Handlers {
        Stream<PathPattern> patterns(RequestState request);
    }

    /** The servlet container, which a WAR does not configure. */
    @FunctionalInterface
    public interface Container {
        /** Whether it replaces the peer's address with one that any private client can write, before we see it. */
        boolean hidesPeer();
    }

    private final SettingsTree tree;
    private final ApplicationContext context;
    private final Environment environment;
    private final Supplier<Boolean> gateway;
    private final Supplier<Boolean> undertow;
    private final Supplier<Handlers> handlers;
    final boolean reactive;
    final boolean web;

    WebEnvironment(SettingsTree tree, ApplicationContext context) {
        this.tree = tree;
        this.context = context;
        environment = context.getEnvironment();
        // Boot 3.5 and 4 keep the reactive context's type in different packages.
        reactive = context.containsBean("resilienceRequestWebFilter");
        web = reactive || context.containsBean("resilienceRequestFilter");
        handlers = SingletonSupplier.of(
                () -> context.getBeanProvider(Handlers.class).getIfAvailable(() -> request -> Stream.empty()))::obtain;
        gateway = SingletonSupplier.of(() -> GATEWAYS.stream().anyMatch(this::hasBean))::obtain;
        undertow = SingletonSupplier.of(() -> hasBean(UNDERTOW))::obtain;
    }

    private boolean hasBean(String type) {
        ClassLoader classes = context.getClassLoader();
        return ClassUtils.isPresent(type, classes)
                && context.getBeanNamesForType(ClassUtils.resolveClassName(type, classes), true, false).length > 0;
    }

    boolean isGateway() {
        return gateway.get();
    }

    /**
     * Whether a request for one of the actuator's paths is answered here. A gateway passes on those that it has no
     * handler for, and another servlet has the endpoints only where there is no Spring MVC, as under Jersey.
     */
    boolean servesActuator(RequestState request, PathContainer path) {
        if (request.isForOtherServlet()) {
            return !context.containsBean("dispatcherServlet");
        }
        return patternsFor(request, path).findAny().isPresent();
    }

    /** Whether a controller takes the path as it is. One that takes all the rest of a path reads that by itself. */
    boolean routesExactly(RequestState request, PathContainer path) {
        return patternsFor(request, path)
                .map(PathPattern::getPatternString)
                .anyMatch(pattern -> !pattern.contains("**") && !pattern.contains("{*"));
    }

    private Stream<PathPattern> patternsFor(RequestState request, PathContainer path) {
        return handlers.get().patterns(request).filter(pattern -> pattern.matches(path));
    }

    private boolean hidesPeer() {
        return context.getBeanProvider(Container.class).stream().anyMatch(Container::hidesPeer);
    }

    @Nullable
    String whyUndertowIsUnsafe() {
        if (!undertow.get()) {
            return null;
        }
        ForwardedHeaders forwarded = ForwardedHeaders.of(environment);
        return (forwarded.byServer() || (reactive && forwarded.bySpring()))
                ? "on Undertow, forwarded headers replace the peer's address with one that the client writes. Set "
                        + ForwardedHeaders.OLD_STRATEGY + " to " + (reactive ? "none" : "framework")
                        + ", and list your proxies in resilience.http.trusted-proxies."
                : null;
    }

    /** Why an address must not grant anything under these settings, and what to set. Null if it may. */
    @Nullable
    String whyAddressesGrantNothing(HttpSettings settings) {
        String ofServer = hidesPeer() ? HIDDEN_PEER : whyUndertowIsUnsafe();
        if (ofServer != null) {
            return ofServer;
        }
        return web
                        && settings.trustedProxies().isEmpty()
                        && ForwardedHeaders.of(environment).byServer()
                ? "every private address is taken for a proxy, so a client that has one can claim any other. List"
                        + " your proxies in resilience.http.trusted-proxies. If there are none, set "
                        + ForwardedHeaders.strategyKey(environment) + " to none."
                : null;
    }

    /**
     * Whether Boot has started this application with no web server. A bare context, such as a test of settings builds,
     * represents the web service and gets the same checks.
     */
    boolean isWorker() {
        return !web && context.getBeanNamesForType(ApplicationArguments.class, false, false).length > 0;
    }

    void check(HttpRuleDefinitions definitions, boolean hasRules) {
        HttpSettings settings = definitions.http.settings();
        String onUndertow = whyUndertowIsUnsafe();
        String unsafe = settings.allow().namesAddresses() ? whyAddressesGrantNothing(settings) : null;
        if (onUndertow != null && definitions.dependsOnAddresses()) {
            tree.report(List.of("Limits or lists here depend on addresses, but " + onUndertow));
        } else if (unsafe != null) {
            tree.report(List.of("http.allow exempts an address, but " + unsafe));
        }
        // Elsewhere a peer is known by its socket, which no header changes.
        if (!settings.trustedPeers().isEmpty() && hidesPeer()) {
            tree.report(List.of("http.trusted-peers trusts an address, but " + HIDDEN_PEER));
        }
        String mismatch = hasRules ? whyRulesMissPaths() : null;
        if (mismatch != null) {
            tree.report(mismatch);
        }
    }

    @Nullable
    String whyRulesMissPaths() {
        return !reactive && Names.same(environment.getProperty(MATCHING, ""), "ant-path-matcher")
                ? MATCHING + " is ant-path-matcher, which routes some paths that an HTTP rule would not"
                        + " match. Remove that setting."
                : null;
    }

    void check(LoginCheck logins, RuleUsages rules) {
        if (!web) {
            return;
        }
        String noUsers = whyUsersAreUnknown(logins);
        if (noUsers != null) {
            logins.guardsPerUser().forEach(guard -> tree.report(guard + ": " + noUsers));
        }
        logins.watchRefusals(rules);
    }

    /** Why no guard can count per user although Spring Security is there. Null if one can. */
    @Nullable
    String whyUsersAreUnknown(LoginCheck logins) {
        return web
                        && !HttpProperties.hasResolver(context)
                        && !(context.getAutowireCapableBeanFactory() instanceof ConfigurableListableBeanFactory beans
                                && TestContexts.isPartialTest(beans))
                ? logins.mistakeWithoutResolver(context.getClassLoader())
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

    /** The last part of the path of the endpoint that changes settings. */
    String changesPath() {
        return endpointPath("resiliencechanges");
    }

    private String endpointPath(String id) {
        return "/"
                + StringUtils.trimLeadingCharacter(
                        environment.getProperty("management.endpoints.web.path-mapping." + id, id), '/');
    }

    private String basePath() {
        return StringUtils.trimTrailingCharacter(
                environment.getProperty("management.endpoints.web.base-path", "/actuator"), '/');
    }

    /** The whole path of the endpoint that changes settings. */
    String fullChangesPath() {
        return basePath() + changesPath();
    }

    /** Among the actuator's paths, that of the health endpoint. */
    String healthPath() {
        return basePath() + endpointPath("health");
    }

    /** The probes outside the actuator's base path. These have nothing below them, so a longer path is the application's. */
    List<String> probePaths() {
        Set<String> groups = Binder.get(environment)
                .bind(HEALTH_GROUPS, Bindable.mapOf(String.class, Object.class))
                .orElse(Map.of())
                .keySet();
        return Stream.concat(
                        Stream.of("/livez", "/readyz"),
                        groups.stream()
                                .map(this::additionalPath)
                                .filter(path -> path.startsWith(ON_SERVER))
                                .map(path -> "/"
                                        + StringUtils.trimLeadingCharacter(path.substring(ON_SERVER.length()), '/')))
                .distinct()
                .toList();
    }

    private String additionalPath(String group) {
        return environment.getProperty(HEALTH_GROUPS + "." + group + ".additional-path", "");
    }

    List<String> actuatorPaths() {
        List<String> paths = new ArrayList<>(probePaths());
        // A servlet application's management port has its own filters, so here those paths are the application's.
        if (!reactive && ManagementPortType.get(environment) != ManagementPortType.SAME) {
            return paths;
        }
        String base = basePath();
        if (base.isEmpty()) {
            context.getBeanProvider(PathMappedEndpoints.class).ifAvailable(all -> paths.addAll(all.getAllPaths()));
        } else {
            paths.add(base);
        }
        return paths;
    }
}
