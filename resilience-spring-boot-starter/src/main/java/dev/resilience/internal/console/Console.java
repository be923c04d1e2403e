package dev.resilience.internal.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.resilience.internal.fleet.FleetView;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.Principal;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.boot.actuate.endpoint.OperationType;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.web.ExposableWebEndpoint;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.WebEndpointsSupplier;
import org.springframework.context.ApplicationContext;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.MimeType;
import org.springframework.util.MimeTypeUtils;
import org.springframework.util.StringUtils;

/**
 * Serves the console's page and its resources. The page reads and writes through the other endpoints, so their exposure
 * and access rules apply to it too. Each web stack has a subclass, which knows where Spring Security keeps the
 * request's CSRF token.
 *
 * <p>The page loads nothing from other sites. Its Content-Security-Policy forbids inline scripts and styles, so an
 * application's {@code default-src 'self'} does not block it.
 */
public abstract class Console {
    public static final String ID = "resilienceconsole";

    /** The only resource that may wait for Redis. */
    static final String FLEET = "fleet";

    private static final Map<String, MimeType> TYPES = Map.of(
            "js",
            new MimeType("text", "javascript", UTF_8),
            "css",
            new MimeType("text", "css", UTF_8),
            "svg",
            new MimeType("image", "svg+xml"));

    private final Map<String, String> files = Stream.of(
                    "index.html",
                    "icon.svg",
                    "console.css",
                    "console.js",
                    "api.js",
                    "view.js",
                    "traffic.js",
                    "polling.js",
                    "table.js",
                    "dialog.js",
                    "version.js",
                    "overload.js",
                    "switches.js",
                    "fleet.js",
                    "guards.js",
                    "settings.js",
                    "limits.js",
                    "callers.js",
                    "changes.js",
                    "history.js")
            .collect(Collectors.toMap(name -> name, Console::read));
    private final Timeline timeline;
    private final FleetView fleet;
    private final ApplicationContext context;

    protected Console(Timeline timeline, FleetView fleet, ApplicationContext context) {
        this.fleet = fleet;
        this.timeline = timeline;
        this.context = context;
    }

    private static String read(String name) {
        try {
            return new ClassPathResource(name, Console.class).getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Every link is relative, so that the page works under any base path, and behind a proxy that adds one. */
    @ReadOperation(produces = "text/html")
    public byte[] page() {
        return files.getOrDefault("index.html", "")
                .replace("{self}", StringUtils.getFilename(ownPath()) + "/")
                .getBytes(UTF_8);
    }

    protected final WebEndpointResponse<Object> resource(
            String name, @Nullable Integer seconds, @Nullable Principal who, @Nullable Object csrfToken) {
        Object data = switch (name) {
            case "setup" -> config(who, csrfToken);
            case "traffic" -> timeline.last(seconds);
            case FLEET -> fleet.describe(seconds);
            default -> null;
        };
        if (data != null) {
            return new WebEndpointResponse<>(data, MimeTypeUtils.APPLICATION_JSON);
        }
        String file = files.get(name);
        MimeType type = file == null ? null : TYPES.get(StringUtils.getFilenameExtension(name));
        return file == null || type == null
                ? new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND)
                : new WebEndpointResponse<>(file.getBytes(UTF_8), type);
    }

    private Map<String, Object> config(@Nullable Principal who, @Nullable Object csrfToken) {
        String base = "../".repeat(StringUtils.countOccurrencesOf(ownPath(), "/"));
        Map<String, Object> endpoints = new HashMap<>();
        exposed()
                .forEach(endpoint -> endpoints.put(
                        endpoint.getEndpointId().toLowerCaseString(),
                        Map.of(
                                "path",
                                base + endpoint.getRootPath(),
                                "writable",
                                endpoint.getOperations().stream()
                                        .anyMatch(each -> each.getType() == OperationType.WRITE))));
        Map<String, Object> config = new HashMap<>(Map.of(
                "application",
                context.getEnvironment().getProperty("spring.application.name", ""),
                "user",
                who == null ? "" : who.getName(),
                "instance",
                fleet.instance(),
                "fleet",
                fleet.isShared(),
                "endpoints",
                endpoints));
        if (csrfToken != null) {
            // The two stacks' tokens share no type, only these properties.
            var token = new BeanWrapperImpl(csrfToken);
            config.put("csrfHeader", String.valueOf(token.getPropertyValue("headerName")));
            config.put("csrfToken", String.valueOf(token.getPropertyValue("token")));
        }
        return config;
    }

    private Stream<ExposableWebEndpoint> exposed() {
        return context.getBean(WebEndpointsSupplier.class).getEndpoints().stream()
                .filter(endpoint -> endpoint.getEndpointId().toLowerCaseString().matches("resilience.*|degradation"));
    }

    private String ownPath() {
        return exposed()
                .filter(endpoint -> endpoint.getEndpointId().toLowerCaseString().equals(ID))
                .map(ExposableWebEndpoint::getRootPath)
                .findAny()
                .orElse(ID);
    }
}
