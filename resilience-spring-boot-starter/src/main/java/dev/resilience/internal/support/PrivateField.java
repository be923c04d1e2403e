package dev.resilience.internal.support;

import java.lang.reflect.Field;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * A field of a library's class that has no getter. Any release of the library may remove or change such a field, so each look-up
 * states what stops working without it. Look the field up during start-up, so that the problem is reported then.
 *
 * @param <T> the type of the field's value
 */
public final class PrivateField<T> {
    private static final String ADVICE =
            " Use the version that your Spring Boot manages, or a newer resilience starter.";

    private final @Nullable Field field;

    private PrivateField(@Nullable Field field) {
        this.field = field;
    }

    /**
     * Looks up a field that the application can run without, and logs a warning if it is missing or has another type.
     *
     * @param owner the full name of the class, which need not be public
     * @param consequence what no longer works, as a clause that can follow "so"
     */
    public static <T> PrivateField<T> optional(String owner, String name, Class<? super T> type, String consequence) {
        Field field = find(owner, name, type);
        if (field == null) {
            LogFactory.getLog(PrivateField.class).warn(describeMissing(owner, name, consequence));
        }
        return new PrivateField<>(field);
    }

    /** Like {@link #optional}, but throws {@link IllegalStateException} instead of logging, which stops start-up. */
    public static <T> PrivateField<T> required(String owner, String name, Class<? super T> type, String consequence) {
        Field field = find(owner, name, type);
        if (field == null) {
            throw new IllegalStateException(describeMissing(owner, name, consequence));
        }
        return new PrivateField<>(field);
    }

    private static @Nullable Field find(String owner, String name, Class<?> type) {
        try {
            Field field =
                    ReflectionUtils.findField(ClassUtils.forName(owner, PrivateField.class.getClassLoader()), name);
            return field != null && ClassUtils.isAssignable(type, field.getType()) && field.trySetAccessible()
                    ? field
                    : null;
        } catch (ClassNotFoundException | LinkageError | IllegalStateException unloadable) {
            return null;
        }
    }

    private static String describeMissing(String owner, String name, String consequence) {
        return "Cannot read the field " + name + " in this version of " + owner + ", so " + consequence + "." + ADVICE;
    }

    public boolean exists() {
        return field != null;
    }

    /** Returns the value, or null if the field does not exist or the target is of another class. */
    @SuppressWarnings("unchecked") // The look-up has checked the field's type.
    public @Nullable T read(Object target) {
        return field != null && field.getDeclaringClass().isInstance(target)
                ? (T) ReflectionUtils.getField(field, target)
                : null;
    }

    /** Sets the value. It does nothing if the field does not exist. */
    public void write(Object target, T value) {
        if (field != null) {
            ReflectionUtils.setField(field, target, value);
        }
    }
}
