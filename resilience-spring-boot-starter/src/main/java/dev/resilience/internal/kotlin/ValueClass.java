package dev.resilience.internal.kotlin;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * One use of a Kotlin value class in a signature. The JVM sees either the class, which is then called boxed, or only
 * the value inside it. Guards always work with that value.
 */
public final class ValueClass {
    private final Class<?> type;
    private final boolean nullable;
    private final Method boxer;
    private final Method unboxer;

    private ValueClass(Class<?> type, boolean nullable, Method unboxer) {
        this.type = type;
        this.nullable = nullable;
        this.unboxer = unboxer;
        this.boxer = Objects.requireNonNull(ReflectionUtils.findMethod(type, "box-impl", unboxer.getReturnType()));
        ReflectionUtils.makeAccessible(boxer);
        ReflectionUtils.makeAccessible(unboxer);
    }

    /** Returns null if the type is not a value class. */
    static @Nullable ValueClass of(Class<?> type, boolean nullable) {
        Method unboxer = ReflectionUtils.findMethod(type, "unbox-impl");
        return unboxer == null ? null : new ValueClass(type, nullable, unboxer);
    }

    public Class<?> type() {
        return type;
    }

    public boolean isResult() {
        return type.getName().equals("kotlin.Result");
    }

    /** The one property that holds its value. */
    public Field property() {
        return Stream.of(type.getDeclaredFields())
                .filter(field -> !Modifier.isStatic(field.getModifiers()))
                .findFirst()
                .orElseThrow();
    }

    /** Accepts a boxed or an unboxed value. */
    public @Nullable Object box(@Nullable Object value) {
        return type.isInstance(value) || (value == null && nullable)
                ? value
                : ReflectionUtils.invokeMethod(boxer, null, new @Nullable Object[] {value});
    }

    /**
     * Accepts a boxed or an unboxed value. A value stays boxed if {@link #box} could not restore it from its content.
     */
    @Nullable
    Object unbox(@Nullable Object value) {
        if (!type.isInstance(value)) {
            return value;
        }
        Object content = ReflectionUtils.invokeMethod(unboxer, value);
        return type.isInstance(content) || (content == null && nullable) ? value : content;
    }
}
