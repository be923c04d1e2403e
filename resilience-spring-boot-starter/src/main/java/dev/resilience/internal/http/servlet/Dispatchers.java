package dev.resilience.internal.http.servlet;

import dev.resilience.internal.support.Libraries;
import jakarta.servlet.ServletRegistration;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Distinguishes Spring MVC's servlets from other servlets. Spring MVC may be absent. */
final class Dispatchers {
    static final boolean HAS_MVC = Libraries.isPresent("org.springframework.web.servlet.HandlerMapping");

    private static final String TYPE = "org.springframework.web.servlet.DispatcherServlet";

    /** One entry for each servlet. */
    private final Map<String, Boolean> known = new ConcurrentHashMap<>();

    private final @Nullable ClassLoader classes;

    Dispatchers(@Nullable ClassLoader classes) {
        this.classes = classes;
    }

    static String servletOf(HttpServletRequest request) {
        return Objects.toString(request.getHttpServletMapping().getServletName(), "");
    }

    boolean isDispatcherRequest(HttpServletRequest request) {
        String servlet = servletOf(request);
        Boolean dispatcher = known.get(servlet);
        if (dispatcher == null) {
            dispatcher = isDispatcher(request.getServletContext().getServletRegistration(servlet));
            known.put(servlet, dispatcher);
        }
        return dispatcher;
    }

    /** MockMvc's servlet has no registration. */
    private boolean isDispatcher(@Nullable ServletRegistration registration) {
        if (registration == null) {
            return true;
        }
        String type = registration.getClassName();
        return type != null
                && ClassUtils.isPresent(type, classes)
                && ClassUtils.isPresent(TYPE, classes)
                && ClassUtils.resolveClassName(TYPE, classes)
                        .isAssignableFrom(ClassUtils.resolveClassName(type, classes));
    }
}
