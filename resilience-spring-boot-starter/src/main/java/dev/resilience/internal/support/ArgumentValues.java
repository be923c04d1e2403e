package dev.resilience.internal.support;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Searches a call's arguments, with their elements and fields. It runs only after a failure. */
public final class ArgumentValues {
    /** Enough for a request that holds a list of parts, each with a stream. Deeper objects are library internals. */
    private static final int FIELD_DEPTH = 2;

    private static final int CONTAINER_DEPTH = 4;

    /** How many elements of a collection are searched. The rest are assumed to be of the same types. */
    private static final int MAX_ELEMENTS = 100;

    private final Predicate<Object> test;
    private final Predicate<Object> opaque;

    private ArgumentValues(Predicate<Object> test, Predicate<Object> opaque) {
        this.test = test;
        this.opaque = opaque;
    }

    public static boolean anyMatch(@Nullable Object[] arguments, Predicate<Object> test) {
        return anyMatch(arguments, test, value -> false);
    }

    /** A value that is {@code opaque} is tested, but not searched. */
    public static boolean anyMatch(@Nullable Object[] arguments, Predicate<Object> test, Predicate<Object> opaque) {
        ArgumentValues search = new ArgumentValues(test, opaque);
        return Stream.of(arguments).anyMatch(argument -> search.matches(argument, FIELD_DEPTH, CONTAINER_DEPTH));
    }

    private boolean matches(@Nullable Object value, int fields, int containers) {
        if (value == null) {
            return false;
        }
        if (test.test(value)) {
            return true;
        }
        if (opaque.test(value)) {
            return false;
        }
        if (value instanceof Object[] || isOfJdk(value)) {
            return containers > 0
                    && elementsOf(value).limit(MAX_ELEMENTS).anyMatch(each -> matches(each, fields, containers - 1));
        }
        // The values that a lambda has captured are not input of the call.
        return fields > 0
                && !value.getClass().isSynthetic()
                && fieldsOf(value).stream().anyMatch(each -> matches(each, fields - 1, containers));
    }

    /** Only the JDK's collections are read. Another, such as Hibernate's, may run a query to list its elements. */
    public static boolean isOfJdk(Object value) {
        return value.getClass().getName().startsWith("java.");
    }

    private static Stream<?> elementsOf(Object value) {
        if (value instanceof Object[] array) {
            return Arrays.stream(array);
        }
        if (value instanceof Optional<?> optional) {
            return optional.stream();
        }
        Collection<?> elements = value instanceof Map<?, ?> map
                ? map.values()
                : value instanceof Collection<?> collection ? collection : List.of();
        return Arrays.stream(elements.toArray());
    }

    private static List<@Nullable Object> fieldsOf(Object value) {
        List<@Nullable Object> values = new ArrayList<>();
        ReflectionUtils.doWithFields(value.getClass(), field -> values.add(field.get(value)), ArgumentValues::isData);
        return values;
    }

    private static boolean isData(Field field) {
        return !Modifier.isStatic(field.getModifiers())
                && !field.isSynthetic()
                && !field.getType().isPrimitive()
                && field.trySetAccessible();
    }
}
