package dev.resilience.internal.methods;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The guarded methods by class and method, exactly as proxies pass them, so that a call needs no reflective look-up.
 */
final class InvokedMethods {
    private static final int RECENT_SLOTS = 1 << 12;

    private record Entry(Class<?> type, Method method, GuardedMethod guarded) {}

    private final Map<Class<?>, Map<Method, Entry>> all = new ConcurrentHashMap<>();

    /**
     * A direct-mapped cache in front of the maps. A proxy passes the same {@code Method} object each time, and
     * comparing identities costs a fraction of {@code Method.hashCode}. Entries are immutable, so a race only causes a
     * miss.
     */
    private final @Nullable Entry[] recent = new Entry[RECENT_SLOTS];

    @Nullable
    @SuppressWarnings("ReferenceEquality")
    GuardedMethod get(Class<?> type, Method method) {
        int slot = System.identityHashCode(method) & (RECENT_SLOTS - 1);
        Entry entry = recent[slot];
        if (entry != null && entry.method == method && entry.type == type) {
            return entry.guarded;
        }
        Entry known = all.getOrDefault(type, Map.of()).get(method);
        // An entry is never replaced. Otherwise two busy methods would keep writing to memory that all threads read.
        if (entry == null) {
            recent[slot] = known;
        }
        return known == null ? null : known.guarded;
    }

    void put(Class<?> type, Method method, GuardedMethod guarded) {
        all.computeIfAbsent(type, absent -> new ConcurrentHashMap<>()).put(method, new Entry(type, method, guarded));
    }
}
