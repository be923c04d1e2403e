package dev.resilience.internal.methods;

import dev.resilience.internal.kotlin.Signatures;
import dev.resilience.internal.settings.SettingsTree;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.ReflectionUtils;

/** Finds the guarded methods of each bean class, once. It needs no other bean, so it is ready for the first proxy. */
public final class GuardedMethods {
    /** Each fallback and each guard on a whole class looks through these. The JVM frees them when memory is short. */
    private static final Map<Class<?>, List<Method>> METHODS = new ConcurrentReferenceHashMap<>();

    private final Environment environment;
    private final boolean subclassProxies;
    private final List<PointcutEntry> pointcuts;
    private final Map<Class<?>, GuardedClass> byClass = new ConcurrentHashMap<>();
    private final Queue<GuardedClass> uncompiled = new ConcurrentLinkedQueue<>();

    public GuardedMethods(Environment environment, SettingsTree tree) {
        this.environment = environment;
        this.subclassProxies = environment.getProperty("spring.aop.proxy-target-class", Boolean.class, true);
        this.pointcuts = PointcutEntry.all(tree);
    }

    /** The guarded methods that a proxy of this class can intercept, by their most specific form. */
    Map<Method, GuardedMethod> of(Class<?> beanClass) {
        return classOf(beanClass).intercepted;
    }

    /** Whether this method has guards, and they would not count this result as a success or a business error. */
    public boolean isFailure(Class<?> beanClass, Method method, @Nullable Object result) {
        GuardedMethod guarded = byClass.getOrDefault(ClassUtils.getUserClass(beanClass), GuardedClass.UNGUARDED)
                .find(method, beanClass);
        return guarded != null && guarded.isFailure(result);
    }

    GuardedClass classOf(Class<?> beanClass) {
        return byClass.computeIfAbsent(ClassUtils.getUserClass(beanClass), this::scan);
    }

    /**
     * The most specific form of a method. For a JDK proxy that is an interface's method, because the proxy's own
     * methods are final and have no annotations.
     */
    static Method specific(Method method, Class<?> type) {
        Class<?> owner = Types.ownerOf(method, type);
        // AopUtils leaves a method as it is unless the owner inherits it, and a mock or a second interface has its own.
        Method known = Types.standsForInterfaces(type) ? ClassUtils.getMostSpecificMethod(method, owner) : method;
        return AopUtils.getMostSpecificMethod(known, owner);
    }

    /** The guards that a bean of this class or interface would use. Unlike {@link #of}, this has none of them defined. */
    Stream<SettingsTree.Id> guardsOf(Class<?> type) {
        return read(type).declared.stream()
                .flatMap(method -> method.declarations.stream())
                .map(Declaration::id);
    }

    private GuardedClass scan(Class<?> type) {
        GuardedClass found = read(type);
        if (!found.equals(GuardedClass.UNGUARDED)) {
            uncompiled.add(found);
        }
        return found;
    }

    private GuardedClass read(Class<?> type) {
        List<PointcutEntry> matching =
                pointcuts.stream().filter(pointcut -> pointcut.matches(type)).toList();
        if (matching.isEmpty() && !Declarations.anyIn(type)) {
            return GuardedClass.UNGUARDED;
        }
        List<String> mistakes = new ArrayList<>();
        Declarations annotations = new Declarations(type, environment, mistakes::add);
        Map<Method, GuardedMethod> found = new LinkedHashMap<>();
        Map<PointcutEntry, Set<Method>> covered = new LinkedHashMap<>();
        matching.forEach(pointcut -> covered.put(pointcut, pointcut.methodsOf(type)));
        for (Method method : methods(type)) {
            List<Declaration> declarations = new ArrayList<>(annotations.of(method));
            covered.forEach((pointcut, methods) -> {
                if (methods.contains(method)) {
                    Declaration matched = pointcut.declaration();
                    if (declarations.stream().noneMatch(each -> each.id().equals(matched.id()))) {
                        declarations.add(matched);
                    }
                }
            });
            if (!declarations.isEmpty() && !Signatures.isGeneratedOverload(method)) {
                found.put(method, new GuardedMethod(type, method, List.copyOf(declarations)));
            }
        }
        List<GuardedMethod> declared = List.copyOf(found.values());
        // Methods that cannot be guarded are left out, so that the bean can be created and start-up reaches the report.
        found.values().removeIf(method -> {
            List<String> obstacles = method.obstacles(subclassProxies);
            mistakes.addAll(obstacles);
            return !obstacles.isEmpty();
        });
        return new GuardedClass(declared, found, mistakes);
    }

    /** False for a package-private method of a superclass in another package, which no subclass proxy can override. */
    static boolean isInherited(Method method, Class<?> type) {
        return Modifier.isPublic(method.getModifiers())
                || Modifier.isProtected(method.getModifiers())
                || method.getDeclaringClass().getPackageName().equals(type.getPackageName());
    }

    static List<Method> methods(Class<?> type) {
        return METHODS.computeIfAbsent(type, GuardedMethods::findMethods);
    }

    private static List<Method> findMethods(Class<?> type) {
        Set<Class<?>> sources = new LinkedHashSet<>(ClassUtils.getAllInterfacesForClassAsSet(type));
        if (!Types.standsForInterfaces(type)) {
            sources.add(type);
        }
        return sources.stream()
                .flatMap(source -> Stream.of(ReflectionUtils.getAllDeclaredMethods(source)))
                .filter(method -> ReflectionUtils.USER_DECLARED_METHODS.matches(method))
                .map(method -> specific(method, type))
                .distinct()
                .sorted(Comparator.comparing(Method::getName))
                .toList();
    }

    /** Removes and returns the classes that were scanned since the previous call. */
    List<GuardedClass> takeUncompiled() {
        return Stream.generate(uncompiled::poll).takeWhile(Objects::nonNull).toList();
    }
}
