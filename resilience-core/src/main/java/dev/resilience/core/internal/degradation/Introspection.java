package dev.resilience.core.internal.degradation;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What can be read of a class's instances without running the application's code.
 *
 * @param fields the instance fields that may be read, which leaves out the JDK's and those of a closed module
 * @param complete whether those are known to be all of its state
 * @param hasEquals whether instances can be equal without being the same
 * @param isContainer whether it is one of the JDK's collections or maps, or extends one that holds its own elements
 */
record Introspection(List<Field> fields, boolean complete, boolean hasEquals, boolean isContainer) {
    private static final ClassValue<Introspection> KNOWN = new ClassValue<>() {
        @Override
        protected Introspection computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            boolean complete = true;
            boolean container = false;
            for (Class<?> each = type;
                    each != null && each != Object.class && each != Record.class;
                    each = each.getSuperclass()) {
                if (isJdk(each)) {
                    complete = false;
                    container = (Collection.class.isAssignableFrom(each) || Map.class.isAssignableFrom(each))
                            && !Modifier.isAbstract(each.getModifiers());
                    break;
                }
                complete &= addFields(each, fields);
            }
            // A native image shows no fields of a class that was not registered for reflection.
            return new Introspection(
                    List.copyOf(fields), complete && !fields.isEmpty(), overridesEquals(type), container);
        }
    };

    static Introspection of(Object instance) {
        return KNOWN.get(instance.getClass());
    }

    static boolean isJdk(Class<?> type) {
        return type.getName().startsWith("java.");
    }

    static @Nullable Object read(Field field, Object instance) {
        try {
            return field.get(instance);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(field + " was made accessible.", e);
        }
    }

    /** A shallow copy of an array of any component type. */
    static Object copyArray(Object array) {
        int length = Array.getLength(array);
        Object copy = Array.newInstance(array.getClass().getComponentType(), length);
        System.arraycopy(array, 0, copy, 0, length);
        return copy;
    }

    /** Returns whether it could add them all. */
    private static boolean addFields(Class<?> type, List<Field> readable) {
        try {
            List<Field> own = new ArrayList<>(List.of(type.getDeclaredFields()));
            own.removeIf(field -> Modifier.isStatic(field.getModifiers()));
            boolean anyClosed = own.removeIf(field -> !field.trySetAccessible());
            readable.addAll(own);
            return !anyClosed;
        } catch (NoClassDefFoundError fieldOfAnAbsentLibrary) {
            return false;
        }
    }

    private static boolean overridesEquals(Class<?> type) {
        try {
            return type.getMethod("equals", Object.class).getDeclaringClass() != Object.class;
        } catch (NoSuchMethodException | NoClassDefFoundError unknown) {
            return true; // Then equals itself decides.
        }
    }
}
