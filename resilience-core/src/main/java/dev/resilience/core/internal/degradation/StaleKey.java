package dev.resilience.core.internal.degradation;

import dev.resilience.core.spi.CallSite.Identity;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Identifies a stale value by what the arguments were when the call began. The method or its caller may change them
 * afterwards, so the key records their hash and state. Two keys match if their states were the same, or if their
 * arguments are equal and have not changed.
 */
final class StaleKey {
    /** Levels of fields and elements, of which the key's own arrays take up to three. Deeper ones count by identity. */
    private static final int MAX_DEPTH = 8;

    /** Keeps the cost small where an argument leads into a large graph of objects. */
    private static final int MAX_STATE = 4096;

    private final @Nullable Object[] parts;
    private final int hash;
    private final List<@Nullable Object> state;

    StaleKey(@Nullable Object... parts) {
        this.parts = withoutStrongIdentities(parts);
        // The hash comes first, because an object may cache it in a field.
        this.hash = Arrays.deepHashCode(this.parts);
        this.state = currentState();
    }

    /** An argument with no equals, such as a request passed as an {@code Object}, must be free to be collected. */
    private static @Nullable Object[] withoutStrongIdentities(@Nullable Object[] parts) {
        @Nullable Object[] weak = new Object[parts.length];
        for (int i = 0; i < parts.length; i++) {
            Object part = parts[i];
            weak[i] = part instanceof Object[] nested
                    ? withoutStrongIdentities(nested)
                    : part == null
                                    || isImmutable(part)
                                    || part.getClass().isArray()
                                    || Introspection.of(part).hasEquals()
                            ? part
                            : new Identity(part);
        }
        return weak;
    }

    private static boolean isImmutable(Object part) {
        return part instanceof String
                || part instanceof Long
                || part instanceof Integer
                || part instanceof Enum
                || part instanceof Identity
                || part instanceof Class;
    }

    private List<@Nullable Object> currentState() {
        List<@Nullable Object> all = new ArrayList<>();
        record(parts, 0, all);
        return all;
    }

    /** Flattens an object. Classes and lengths are recorded too, so that different structures never look alike. */
    @SuppressWarnings("JavaUtilDate") // An application may pass one.
    private static void record(@Nullable Object part, int depth, List<@Nullable Object> into) {
        if (part == null || isImmutable(part)) {
            into.add(part);
            return;
        }
        Introspection type = Introspection.of(part);
        boolean isArray = part.getClass().isArray();
        if (part instanceof Date date) {
            into.add(date.clone());
        } else if (Introspection.isJdk(part.getClass())
                && type.hasEquals()
                && !type.isContainer()
                && !(part instanceof Optional)) {
            into.add(part);
        } else if (depth >= MAX_DEPTH
                || into.size() >= MAX_STATE
                || !(isArray
                        || (type.hasEquals() && (type.complete() || type.isContainer() || part instanceof Optional)))) {
            into.add(new Identity(part));
        } else if (isArray && !(part instanceof Object[])) {
            into.add(new Primitives(part));
        } else {
            @Nullable Object[] members = members(part, type);
            into.add(part.getClass());
            into.add(members.length);
            for (Object member : members) {
                record(member, depth + 1, into);
            }
        }
    }

    private static @Nullable Object[] members(Object part, Introspection type) {
        if (part instanceof Object[] array) {
            return array;
        }
        List<@Nullable Object> members = new ArrayList<>();
        if (part instanceof Optional<?> optional) {
            members.add(optional.orElse(null));
        } else if (type.isContainer() && part instanceof Map<?, ?> map) {
            members.addAll(map.keySet());
            members.addAll(map.values());
        } else if (type.isContainer()) {
            members.addAll((Collection<?>) part);
        }
        for (Field field : type.fields()) {
            members.add(Introspection.read(field, part));
        }
        return members.toArray();
    }

    /** A copy of an array of primitives, compared by content. */
    private static final class Primitives {
        private final Object[] boxed;

        Primitives(Object array) {
            boxed = new Object[] {Introspection.copyArray(array)};
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Primitives primitives && Arrays.deepEquals(boxed, primitives.boxed);
        }

        @Override
        public int hashCode() {
            return Arrays.deepHashCode(boxed);
        }
    }

    @Override
    public int hashCode() {
        return hash;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        if (!(other instanceof StaleKey key) || hash != key.hash) {
            return false;
        }
        try {
            return hasSameState(key) || (Arrays.deepEquals(parts, key.parts) && isUnchanged() && key.isUnchanged());
        } catch (RuntimeException beingChangedByItsOwner) {
            return false;
        }
    }

    boolean hasSameState(StaleKey other) {
        return state.equals(other.state);
    }

    private boolean isUnchanged() {
        return state.equals(currentState());
    }
}
