package dev.resilience.web.rules;

import static org.springframework.core.annotation.AnnotatedElementUtils.findMergedAnnotation;

import dev.resilience.aop.Catalog;
import dev.resilience.aop.NestedTimeouts;
import dev.resilience.core.Kind;
import dev.resilience.core.timeout.TimeLimit;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.http.server.PathContainer;
import org.springframework.stereotype.Controller;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;

/** Warns of the timeouts that a controller reaches and that are not shorter than its rule's. */
record OutrunTimeouts(Catalog catalog, ApplicationContext context) {
    void report(Routes routes) {
        NestedTimeouts nested = catalog.nestedTimeouts();
        Set<String> notices = new TreeSet<>();
        for (String bean : context.getBeanNamesForAnnotation(Controller.class)) {
            Class<?> type = ClassUtils.getUserClass(Objects.requireNonNullElse(context.getType(bean), Object.class));
            for (Method handler : ReflectionUtils.getUniqueDeclaredMethods(type)) {
                for (String timeout : timeouts(routes, type, handler)) {
                    notices.addAll(nested.around((TimeLimit) catalog.registry().get(Kind.TIMEOUT, timeout), handler));
                }
            }
        }
        notices.forEach(LogFactory.getLog(OutrunTimeouts.class)::warn);
    }

    /** A mapping's pattern stands in for the paths that it matches. */
    private static Set<String> timeouts(Routes routes, Class<?> type, Method handler) {
        RequestMapping mapping = findMergedAnnotation(handler, RequestMapping.class);
        if (mapping == null) {
            return Set.of();
        }
        Set<String> found = new TreeSet<>();
        for (String prefix : paths(findMergedAnnotation(type, RequestMapping.class))) {
            for (String path : paths(mapping)) {
                String whole = ("/" + prefix + "/" + path).replaceAll("/+", "/").replaceFirst("(.)/$", "$1");
                for (RequestMethod method : mapping.method().length == 0 ? RequestMethod.values() : mapping.method()) {
                    Optional.ofNullable(
                                    routes.find(method.name(), PathContainer.parsePath(whole.replace("%", "%25")), null)
                                            .timeout())
                            .ifPresent(found::add);
                }
            }
        }
        return found;
    }

    private static List<String> paths(@Nullable RequestMapping mapping) {
        return mapping == null || mapping.path().length == 0 ? List.of("") : List.of(mapping.path());
    }
}
