package dev.resilience.core.internal.degradation;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the bytes that an object keeps reachable, at a cost that does not grow with its size. It follows fields
 * that are not transient, and extrapolates from a container's first elements. What it cannot see, it leaves out.
 */
final class SizeEstimator {
    /**
     * This limit and the next keep an estimate to a few microseconds, and still measure each column of a typical row.
     */
    private static final int MAX_OBJECTS = 256;

    private static final int SAMPLED_ELEMENTS = 16;

    /** A header with padding, a field or array slot, and the node of a linked or hashed container, on a 64-bit JVM. */
    private static final int OBJECT_BYTES = 24;

    private static final int SLOT_BYTES = 8;
    private static final int NODE_BYTES = 32;

    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());

    private SizeEstimator() {}

    static long bytesOf(@Nullable Object root) {
        // Extrapolation through nested containers can overflow a long.
        return (long) Math.min(
                new SizeEstimator().measure(root), (double) Runtime.getRuntime().maxMemory());
    }

    private double measure(@Nullable Object object) {
        if (object == null || object instanceof Enum || object instanceof Class) {
            return 0;
        }
        if (object instanceof Number) {
            return OBJECT_BYTES;
        }
        if (seen.size() >= MAX_OBJECTS || !seen.add(object)) {
            return 0;
        }
        return OBJECT_BYTES + content(object);
    }

    private double content(Object object) {
        if (object instanceof String || object instanceof StringBuilder || object instanceof StringBuffer) {
            return (double) Character.BYTES * ((CharSequence) object).length();
        }
        if (object instanceof byte[] bytes) {
            return bytes.length;
        }
        if (object instanceof ByteBuffer buffer) {
            return buffer.capacity();
        }
        if (object instanceof Object[] array) {
            return elements(Arrays.asList(array), SLOT_BYTES);
        }
        if (object.getClass().isArray()) {
            return (double) SLOT_BYTES * Array.getLength(object);
        }
        if (object instanceof Optional<?> optional) {
            return measure(optional.orElse(null));
        }
        Introspection type = Introspection.of(object);
        double bytes = 0;
        if (type.isContainer()) {
            bytes = object instanceof Map<?, ?> map
                    ? elements(map.values(), NODE_BYTES) + elements(map.keySet(), SLOT_BYTES)
                    : elements((Collection<?>) object, object instanceof Set ? NODE_BYTES : SLOT_BYTES);
        }
        for (Field field : type.fields()) {
            boolean followed = !field.getType().isPrimitive() && !Modifier.isTransient(field.getModifiers());
            bytes += SLOT_BYTES + (followed ? measure(Introspection.read(field, object)) : 0);
        }
        return bytes;
    }

    /** The first element is charged for whatever the elements share, so only the later ones represent the rest. */
    private double elements(Collection<?> all, int overhead) {
        int size = all.size();
        double first = 0;
        double later = 0;
        int sampled = 0;
        try {
            Iterator<?> each = all.iterator();
            for (; sampled < SAMPLED_ELEMENTS && seen.size() < MAX_OBJECTS && each.hasNext(); sampled++) {
                double bytes = measure(each.next());
                first += sampled == 0 ? bytes : 0;
                later += sampled == 0 ? 0 : bytes;
            }
        } catch (RuntimeException changedByAnotherThread) {
            // The elements so far are the sample.
        }
        return (double) overhead * size + first + (sampled > 1 ? later / (sampled - 1) * (size - 1) : 0);
    }
}
