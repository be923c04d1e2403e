package dev.resilience.internal.http;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** The paths of the actuator's endpoints and of the health probes, according to Boot's settings. */
final class ActuatorPaths {
    private static final String HEALTH_GROUPS = "management.endpoint.health.group";

    private static final String ON_SERVER = "server:";

    private final ApplicationContext context;
    private final Environment environment;
    private final boolean reactive;

    ActuatorPaths(ApplicationContext context, boolean reactive) {
        this.context = context;
        this.reactive = reactive;
        environment = context.getEnvironment();
    }

    /** The last part of the path of the endpoint that changes settings. */
    String changesSuffix() {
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
    String changes() {
        return basePath() + changesSuffix();
    }

    /** The path of the health endpoint. */
    String health() {
        return basePath() + endpointPath("health");
    }

    /**
     * The probes outside the actuator's base path. They have no sub-paths, so a longer path belongs to the application.
     */
    List<String> probes() {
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

    /** The paths that belong to the actuator, including those of the probes. */
    List<String> all() {
        List<String> paths = new ArrayList<>(probes());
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
