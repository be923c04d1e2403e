package dev.resilience.core.spi;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Searches an exception and its causes. */
public final class Causes {
    /** Ends the search in a chain of causes that forms a loop. */
    private static final int MAX_DEPTH = 32;

    private Causes() {}

    /** The outermost exception of that type, or null. */
    public static <T> @Nullable T find(@Nullable Throwable error, Class<T> type) {
        Throwable each = error;
        for (int depth = 0; each != null && depth < MAX_DEPTH; depth++) {
            if (type.isInstance(each)) {
                return type.cast(each);
            }
            each = each.getCause();
        }
        return null;
    }

    /** The exception, and then its causes from the outermost in. */
    public static List<Throwable> chain(@Nullable Throwable error) {
        if (error != null && error.getCause() == null) {
            return List.of(error);
        }
        List<Throwable> chain = new ArrayList<>();
        for (Throwable each = error; each != null && chain.size() < MAX_DEPTH; each = each.getCause()) {
            chain.add(each);
        }
        return chain;
    }

    /** Whether the exception, or one of its causes, has one of these types. */
    public static boolean includeAny(Throwable error, List<Class<? extends Throwable>> types) {
        for (Class<? extends Throwable> type : types) {
            if (find(error, type) != null) {
                return true;
            }
        }
        return false;
    }

    /** Whether the type is {@link RuntimeException} or a supertype, and so names no exception in particular. */
    public static boolean isCatchAll(Class<?> type) {
        return type.isAssignableFrom(RuntimeException.class);
    }
}
