package dev.resilience.internal.methods;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Finds chains of fallbacks that lead back to the method that failed, by a depth-first search. */
final class FallbackCycles {
    private final ConfigurableListableBeanFactory beans;
    private final Map<Class<?>, List<GuardedMethod>> byClass;
    private final Set<GuardedMethod> visited = new HashSet<>();
    private final List<GuardedMethod> path = new ArrayList<>();
    private final List<String> mistakes = new ArrayList<>();

    private FallbackCycles(Stream<GuardedMethod> methods, ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        this.byClass = methods.collect(Collectors.groupingBy(method -> method.type));
    }

    /** The cycles among all these methods that can be reached from the starting ones. */
    static List<String> in(
            Stream<GuardedMethod> all, Stream<GuardedMethod> starts, ConfigurableListableBeanFactory beans) {
        List<GuardedMethod> withFallbacks = starts.filter(
                        method -> method.guards().stream().anyMatch(guard -> guard.fallback() != null))
                .sorted(Comparator.comparing(GuardedMethod::toString))
                .toList();
        if (withFallbacks.isEmpty()) {
            return List.of();
        }
        FallbackCycles search = new FallbackCycles(all, beans);
        withFallbacks.forEach(search::visit);
        return search.mistakes;
    }

    private void visit(GuardedMethod method) {
        int start = path.indexOf(method);
        if (start >= 0) {
            mistakes.add(method + ": its fallback leads back to it: "
                    + Stream.concat(path.stream().skip(start), Stream.of(method))
                            .map(GuardedMethod::toString)
                            .collect(Collectors.joining(" -> "))
                    + ". End the chain with a method that has no fallback.");
        } else if (visited.add(method)) {
            path.add(method);
            method.guards().stream().flatMap(guard -> targets(method, guard)).forEach(this::visit);
            path.remove(method);
        }
    }

    private Stream<GuardedMethod> targets(GuardedMethod method, BoundGuard guard) {
        String reference = guard.fallback();
        if (reference == null || FallbackReference.parse(reference).isLeftOutOfTest(beans)) {
            return Stream.empty();
        }
        FallbackMethods fallbacks = new FallbackMethods(method, reference, beans);
        return byClass.getOrDefault(fallbacks.beanClass, List.of()).stream()
                .filter(target -> fallbacks.includes(target.method) && !onlyInherits(target, guard.declaration()));
    }

    /**
     * Whether the fallback has this guard only as a side effect: the guard covers a whole class or pointcut, or is on a
     * method that several beans implement. A fallback call skips such a guard, so the chain ends there.
     */
    private boolean onlyInherits(GuardedMethod fallback, Declaration guard) {
        return fallback.declarations.stream().anyMatch(guard::hasSameOrigin)
                && !(guard.source() instanceof Method annotated
                        && beans.getBeanNamesForType(annotated.getDeclaringClass(), true, false).length == 1);
    }
}
