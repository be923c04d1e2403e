package dev.resilience.internal.support;

import java.lang.reflect.Method;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Reads a value that the classes of several optional libraries offer, though they share no interface. */
public final class GetterByName {

    private final ClassValue<Optional<Method>> getters;

    /** For each class, it uses the first of these public methods that takes no argument and passes the filter. */
    public GetterByName(Predicate<Method> filter, String... names) {
        this.getters = new ClassValue<>() {
            @Override
            protected Optional<Method> computeValue(Class<?> type) {
                return Stream.of(names)
                        .flatMap(
                                name -> Stream.ofNullable(ClassUtils.getMethodIfAvailable(type, name, new Class<?>[0])))
                        .filter(filter.and(Method::trySetAccessible))
                        .findFirst();
            }
        };
    }

    /** Returns the value, or null if the object has no such getter. */
    public @Nullable Object read(Object target) {
        return getters.get(target.getClass())
                .map(getter -> ReflectionUtils.invokeMethod(getter, target))
                .orElse(null);
    }
}
