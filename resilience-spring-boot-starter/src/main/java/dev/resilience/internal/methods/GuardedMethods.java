package dev.resilience.internal.methods;

import dev.resilience.internal.kotlin.Signatures;
import dev.resilience.internal.settings.SettingsTree;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Finds the guarded methods of each bean class, once. It needs no other bean, so it is ready for the first proxy. */
public final class GuardedMethods {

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
     * The guards that a bean of this class or interface would use. Unlike {@link #of}, it does not cause them to be
     * defined.
     */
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
        for (Method method : BeanMethods.of(type)) {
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
            List<String> own = MethodChecks.mistakesIn(method, subclassProxies);
            mistakes.addAll(own);
            return !own.isEmpty();
        });
        return new GuardedClass(declared, found, mistakes);
    }

    /** Removes and returns the classes that were scanned since the previous call. */
    List<GuardedClass> takeUncompiled() {
        return Stream.generate(uncompiled::poll).takeWhile(Objects::nonNull).toList();
    }
}
