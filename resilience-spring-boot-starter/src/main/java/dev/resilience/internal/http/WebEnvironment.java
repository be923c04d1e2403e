package dev.resilience.internal.http;

import dev.resilience.core.spi.settings.Names;
import dev.resilience.internal.settings.SettingsTree;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;
import org.springframework.web.util.pattern.PathPatternParser;

/**
 * What the HTTP rule engine must know about the application: how it reads paths and addresses, and where its actuator
 * is.
 */
public final class WebEnvironment {
    private static final String HEALTH_GROUPS = "management.endpoint.health.group";
    private static final String ON_SERVER = "server:";
    private static final String STRATEGY = "server.forward-headers-strategy";
    private static final String MATCHING = "spring.mvc.pathmatch.matching-strategy";

    /** The addresses that Tomcat treats as proxies under the native strategy. */
    private static final String PRIVATE = "10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 169.254.0.0/16, 100.64.0.0/10,"
            + " 127.0.0.0/8, ::1, fc00::/7, fe80::/10";

    /** How a web stack reads the patterns of its controllers. */
    @FunctionalInterface
    public interface Patterns {
        PathPatternParser parser();
    }

    private final SettingsTree tree;
    private final ApplicationContext context;
    private final Environment environment;
    final boolean reactive;
    final boolean web;

    WebEnvironment(SettingsTree tree, ApplicationContext context) {
        this.tree = tree;
        this.context = context;
        environment = context.getEnvironment();
        // Boot 3.5 and 4 keep the reactive context's type in different packages.
        reactive = context.containsBean("resilienceRequestWebFilter");
        web = reactive || context.containsBean("resilienceRequestFilter");
    }

    /**
     * Whether Boot has started this application with no web server. A bare context, such as a test of settings builds,
     * represents the web service and gets the same checks.
     */
    boolean isWorker() {
        return !web && context.getBeanNamesForType(ApplicationArguments.class, false, false).length > 0;
    }

    private String strategy() {
        CloudPlatform platform = CloudPlatform.getActive(environment);
        return environment
                .getProperty(STRATEGY, platform != null && platform.isUsingForwardHeaders() ? "native" : "none")
                .strip();
    }

    /** Under the native strategy Netty trusts any forwarded header, so we trust only the proxies that Tomcat would. */
    IpRanges proxies(IpRanges stated) {
        return stated.isEmpty() && reactive && Names.same(strategy(), "native") ? IpRanges.valueOf(PRIVATE) : stated;
    }

    void check(HttpRuleDefinitions definitions) {
        if (reactive && Names.same(strategy(), "framework") && definitions.dependsOnAddresses()) {
            tree.report(List.of(STRATEGY + " is framework. Under WebFlux that replaces the peer's address with one that"
                    + " the client writes, and limits or lists here depend on addresses. Set it to native, and list your"
                    + " proxies in resilience.http.trusted-proxies."));
        }
        if (!reactive
                && !definitions.rules.isEmpty()
                && Names.same(environment.getProperty(MATCHING, ""), "ant-path-matcher")) {
            tree.report(List.of(MATCHING + " is ant-path-matcher, which routes some paths that an HTTP rule would not"
                    + " match. Remove that setting."));
        }
    }

    void check(LoginCheck logins) {
        if (!web) {
            return;
        }
        if (!HttpProperties.hasResolver(context)) {
            tree.report(logins.mistakesWithoutResolver(context.getClassLoader()));
        }
        logins.watchRefusals();
    }

    PathPatternParser parser() {
        return context.getBeanProvider(Patterns.class)
                .getIfAvailable(() -> () -> PathPatternParser.defaultInstance)
                .parser();
    }

    /** What stands before a handler's pattern in a path within the application. */
    String servletPath() {
        return reactive
                ? ""
                : StringUtils.trimTrailingCharacter(environment.getProperty("spring.mvc.servlet.path", ""), '/');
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
