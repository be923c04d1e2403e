package dev.resilience.internal.http.servlet;

import jakarta.servlet.http.HttpServletRequest;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.core.annotation.AnnotationAwareOrderComparator;
import org.springframework.web.servlet.support.RequestContextUtils;

/** Finds beans in the way that a DispatcherServlet does. */
final class DispatcherBeans {
    private DispatcherBeans() {}

    /** The context of the servlet that is handling this request, or else the root context. */
    static ApplicationContext contextOf(HttpServletRequest request, ApplicationContext root) {
        return Objects.requireNonNullElse(RequestContextUtils.findWebApplicationContext(request), root);
    }

    /** The beans of a type in this context and its ancestors, in their order. */
    static <T> Stream<T> ordered(ApplicationContext context, Class<T> type) {
        return BeanFactoryUtils.beansOfTypeIncludingAncestors(context, type, true, false).values().stream()
                .sorted(AnnotationAwareOrderComparator.INSTANCE);
    }
}
