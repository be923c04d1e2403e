package dev.resilience.internal.http;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.template.TemplateAvailabilityProviders;
import org.springframework.boot.autoconfigure.web.WebProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.http.MediaType;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Finds out which error pages the application has. It looks where Spring Boot does, and leaves the rendering to Boot.
 */
final class ErrorPages {
    /** Boot 3 and 4 keep these interfaces in different packages. */
    private static final Set<String> SERVLET_PAGES =
            Set.of("ErrorController", "ErrorViewResolver", "ErrorPageRegistrar");

    /** How {@code HttpURLConnection} begins its default Accept header. */
    private static final String JDK_CLIENT = "text/html, image/gif";

    private final ApplicationContext context;
    private final boolean reactive;
    private final boolean hasOwnBeans;
    private final boolean hasWhitelabel;

    /** Whether a status has a page. It is bounded by the statuses that a refusal can have. */
    private final Map<Integer, Boolean> files = new ConcurrentHashMap<>();

    ErrorPages(ApplicationContext context, boolean reactive) {
        this.context = context;
        this.reactive = reactive;
        hasOwnBeans = !reactive
                && (hasOwnBean(SERVLET_PAGES) || (context.containsBean("error") && isOwn(context.getType("error"))));
        // An application's own ErrorWebExceptionHandler is usually a catch-all that logs an error and answers 500.
        hasWhitelabel = !(reactive && hasOwnBean(Set.of("ErrorWebExceptionHandler")))
                && Stream.of("server.error.whitelabel.enabled", "spring.web.error.whitelabel.enabled")
                        .allMatch(key -> context.getEnvironment().getProperty(key, Boolean.class, true));
    }

    /** A browser that loads a page asks for HTML first. Some HTTP clients do so too, and do not count as browsers. */
    static boolean isBrowser(@Nullable String accept) {
        return accept != null
                && StringUtils.startsWithIgnoreCase(accept, MediaType.TEXT_HTML_VALUE)
                && !accept.startsWith(JDK_CLIENT)
                && !accept.contains(MediaType.APPLICATION_JSON_VALUE);
    }

    boolean hasWhitelabel() {
        return hasWhitelabel;
    }

    boolean hasOwn(int status) {
        return hasOwnBeans || files.computeIfAbsent(status, this::hasFile);
    }

    private boolean hasFile(int status) {
        String exact = "error/" + status;
        String series = "error/" + status / 100 + "xx";
        List<String> views = List.of(exact, series, reactive ? "error/error" : "error");
        List<String> pages = reactive ? views : List.of(exact, series);
        TemplateAvailabilityProviders templates = new TemplateAvailabilityProviders(context);
        WebProperties web = context.getBeanProvider(WebProperties.class).getIfUnique(WebProperties::new);
        return views.stream().anyMatch(view -> templates.getProvider(view, context) != null)
                || Stream.of(web.getResources().getStaticLocations())
                        .flatMap(location -> pages.stream().map(page -> location + page + ".html"))
                        .anyMatch(file -> context.getResource(file).exists());
    }

    private boolean hasOwnBean(Set<String> interfaces) {
        return Stream.of(context.getBeanNamesForType(Object.class, false, false))
                .<Class<?>>flatMap(name -> Stream.ofNullable(context.getType(name, false)))
                .filter(ErrorPages::isOwn)
                .flatMap(type -> ClassUtils.getAllInterfacesForClassAsSet(type).stream())
                .anyMatch(type -> isFromBoot(type) && interfaces.contains(type.getSimpleName()));
    }

    private static boolean isOwn(@Nullable Class<?> type) {
        return type != null && !isFromBoot(type);
    }

    private static boolean isFromBoot(Class<?> type) {
        return type.getName().startsWith("org.springframework.boot.");
    }
}
