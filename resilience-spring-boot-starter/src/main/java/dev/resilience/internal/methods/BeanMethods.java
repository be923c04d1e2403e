package dev.resilience.internal.methods;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.Lifecycle;
import org.springframework.context.Phased;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.ReflectionUtils;

/** Lists the methods of a bean's class, and tells which of them a guard on the whole class is meant for. */
final class BeanMethods {

    /** A cache, because each fallback and each guard on a whole class searches these. It holds soft references. */
    private static final Map<Class<?>, List<Method>> METHODS = new ConcurrentReferenceHashMap<>();

    /**
     * The framework calls methods with these annotations as callbacks. A guard on the whole class is not meant for
     * them.
     */
    private static final Set<String> CALLBACK_ANNOTATIONS = Set.of(
            "ExceptionHandler",
            "InitBinder",
            "ModelAttribute",
            "MessageExceptionHandler",
            "PostConstruct",
            "PreDestroy",
            "Autowired",
            "Bean");

    private static final List<Class<?>> CALLBACK_INTERFACES = List.of(
            SmartLifecycle.class,
            Lifecycle.class,
            Phased.class,
            Ordered.class,
            AutoCloseable.class,
            BeanPostProcessor.class,
            InitializingBean.class,
            DisposableBean.class);

    private BeanMethods() {}

    /** The most specific form of each method that the class declares or inherits, in the order of their names. */
    static List<Method> of(Class<?> type) {
        return METHODS.computeIfAbsent(type, BeanMethods::findMethods);
    }

    private static List<Method> findMethods(Class<?> type) {
        Set<Class<?>> sources = new LinkedHashSet<>(ClassUtils.getAllInterfacesForClassAsSet(type));
        if (!Types.standsForInterfaces(type)) {
            sources.add(type);
        }
        return sources.stream()
                .flatMap(source -> Stream.of(ReflectionUtils.getAllDeclaredMethods(source)))
                .filter(method -> ReflectionUtils.USER_DECLARED_METHODS.matches(method))
                .map(method -> mostSpecific(method, type))
                .distinct()
                .sorted(Comparator.comparing(Method::getName))
                .toList();
    }

    /**
     * The most specific form of a method. For a JDK proxy that is an interface's method, because the proxy's own
     * methods are final and have no annotations.
     */
    static Method mostSpecific(Method method, Class<?> type) {
        Class<?> owner = Types.ownerOf(method, type);
        // AopUtils leaves a method as it is unless the owner inherits it, and a mock or a second interface has its own.
        Method known = Types.standsForInterfaces(type) ? ClassUtils.getMostSpecificMethod(method, owner) : method;
        return AopUtils.getMostSpecificMethod(known, owner);
    }

    /** False for a package-private method of a superclass in another package, which no subclass proxy can override. */
    static boolean isInherited(Method method, Class<?> type) {
        return Modifier.isPublic(method.getModifiers())
                || Modifier.isProtected(method.getModifiers())
                || method.getDeclaringClass().getPackageName().equals(type.getPackageName());
    }

    /** Whether a guard on a whole class, or from a pointcut, should apply to this method. */
    static boolean isBusinessMethod(Method method, Class<?> type) {
        return !Modifier.isPrivate(method.getModifiers())
                && !Modifier.isStatic(method.getModifiers())
                && isInherited(method, type)
                && !ClassUtils.hasMethod(Object.class, method)
                && CALLBACK_INTERFACES.stream()
                        .noneMatch(callback -> callback.isAssignableFrom(method.getDeclaringClass())
                                && ClassUtils.hasMethod(callback, method))
                && !isCallback(method);
    }

    /** A handler may carry {@code @ModelAttribute} too, to name its result. */
    private static boolean isCallback(Method method) {
        return MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY).stream()
                        .anyMatch(annotation -> CALLBACK_ANNOTATIONS.contains(
                                annotation.getType().getSimpleName()))
                && !Controllers.isHandler(method);
    }
}
