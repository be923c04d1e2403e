package dev.resilience.core.internal.degradation;

import dev.resilience.core.spi.CallSite.ResultWrappers;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.WeakHashMap;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.DelayQueue;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Copies arrays, collections and maps, with their type and order, and those directly inside them or inside an {@code
 * Optional}. All other objects are shared. So is a collection from outside the JDK that has no public {@code clone()}:
 * its type could not be kept, and reading it may load it from a database.
 */
@SuppressWarnings({"unchecked", "rawtypes", "JdkObsolete", "ReferenceEquality"}) // A copy has its original's type.
final class ContainerCopier {
    /** Deeper than real data is nested, so it is reached only by a container that holds itself. */
    private static final int MAX_DEPTH = 64;

    /**
     * The JDK's public containers. Those that are missing here have a {@code clone()}, which is found by reflection.
     */
    private static final Map<Class<?>, Function<Object, Object>> SHALLOW_COPIES = Map.ofEntries(
            copier(ArrayList.class, ArrayList::clone),
            copier(LinkedList.class, LinkedList::clone),
            copier(ArrayDeque.class, ArrayDeque::clone),
            copier(HashSet.class, HashSet::clone),
            copier(LinkedHashSet.class, LinkedHashSet::clone),
            copier(TreeSet.class, TreeSet::clone),
            copier(HashMap.class, HashMap::clone),
            copier(LinkedHashMap.class, LinkedHashMap::clone),
            copier(TreeMap.class, TreeMap::clone),
            copier(EnumMap.class, EnumMap::clone),
            copier(WeakHashMap.class, WeakHashMap::new),
            copier(ConcurrentHashMap.class, ConcurrentHashMap::new),
            copier(CopyOnWriteArraySet.class, CopyOnWriteArraySet::new),
            copier(PriorityQueue.class, PriorityQueue::new),
            copier(PriorityBlockingQueue.class, PriorityBlockingQueue::new),
            copier(ConcurrentLinkedQueue.class, ConcurrentLinkedQueue::new),
            copier(ConcurrentLinkedDeque.class, ConcurrentLinkedDeque::new),
            copier(LinkedTransferQueue.class, LinkedTransferQueue::new),
            copier(DelayQueue.class, DelayQueue::new),
            copier(ArrayBlockingQueue.class, all -> fill(new ArrayBlockingQueue(capacity(all)), all)),
            copier(LinkedBlockingQueue.class, all -> fill(new LinkedBlockingQueue(capacity(all)), all)),
            copier(LinkedBlockingDeque.class, all -> fill(new LinkedBlockingDeque(capacity(all)), all)),
            copier(ConcurrentHashMap.KeySetView.class, all -> fill(ConcurrentHashMap.newKeySet(), all)));

    private static final ClassValue<Optional<Function<Object, Object>>> SHALLOW_COPY = new ClassValue<>() {
        @Override
        protected Optional<Function<Object, Object>> computeValue(Class<?> type) {
            if (EnumSet.class.isAssignableFrom(type)) {
                return Optional.of(set -> ((EnumSet) set).clone());
            }
            return Optional.ofNullable(SHALLOW_COPIES.get(type))
                    .or(() -> publicClone(type))
                    .or(() -> Introspection.isJdk(type) ? Optional.of(ContainerCopier::copyView) : Optional.empty());
        }
    };

    private static final Class<?> FIXED_SIZE_LIST = Arrays.asList().getClass();

    private final ResultWrappers wrappers;

    ContainerCopier(ResultWrappers wrappers) {
        this.wrappers = wrappers;
    }

    /** Throws if a container holds itself, or if another thread changes one meanwhile. */
    @Nullable
    Object copy(@Nullable Object value) {
        return copy(value, 0);
    }

    private @Nullable Object copy(@Nullable Object value, int depth) {
        if (value == null || value instanceof String || value instanceof Number) {
            return value;
        }
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("Its collections are nested more than " + MAX_DEPTH + " deep.");
        }
        if (value instanceof Optional<?> optional) {
            return optional.map(content -> copy(content, depth + 1));
        }
        if (value instanceof Object[] array) {
            Object[] copy = array.clone();
            copyEach(copy, depth);
            return copy;
        }
        if (value.getClass().isArray()) {
            return Introspection.copyArray(value);
        }
        if (value instanceof Collection || value instanceof Map) {
            return SHALLOW_COPY
                    .get(value.getClass())
                    .map(shallow -> copyContent(shallow.apply(value), depth))
                    .map(copy -> wrapLike(value.getClass(), copy))
                    .orElse(value);
        }
        return wrappers.copyWrapper(value, content -> copy(content, depth + 1));
    }

    /** Returns whether any element was replaced. */
    private boolean copyEach(@Nullable Object[] elements, int depth) {
        boolean replaced = false;
        for (int i = 0; i < elements.length; i++) {
            Object copy = copy(elements[i], depth + 1);
            if (copy != elements[i]) {
                elements[i] = copy;
                replaced = true;
            }
        }
        return replaced;
    }

    /** Replaces the nested containers with copies. The container itself must already be a copy. */
    private Object copyContent(Object container, int depth) {
        if (container instanceof Map map) {
            Object[] values = map.values().toArray();
            if (copyEach(values, depth)) {
                Object[] keys = map.keySet().toArray();
                for (int i = 0; i < keys.length; i++) {
                    map.put(keys[i], values[i]);
                }
            }
        } else if (container instanceof Collection collection) {
            Object[] elements = collection.toArray();
            if (copyEach(elements, depth)) {
                collection.clear();
                Collections.addAll(collection, elements);
            }
        }
        return container;
    }

    /** The class of a view or wrapper is private, so callers know it only by its interfaces, which the copy has too. */
    private static Object copyView(Object view) {
        if (view instanceof SortedMap sorted) {
            return view instanceof ConcurrentMap ? new ConcurrentSkipListMap(sorted) : new TreeMap(sorted);
        }
        if (view instanceof Map map) {
            return new LinkedHashMap(map);
        }
        if (view instanceof SortedSet sorted) {
            return new TreeSet(sorted);
        }
        Collection all = (Collection) view;
        return view instanceof Set
                ? new LinkedHashSet(all)
                : view instanceof Queue ? new LinkedList(all) : new ArrayList(all);
    }

    /** Makes the copy read-only, synchronized or fixed in size if the original was. */
    private static Object wrapLike(Class<?> original, Object copy) {
        if (original == copy.getClass()) {
            return copy;
        }
        if (original == FIXED_SIZE_LIST) {
            return Arrays.asList(((List) copy).toArray());
        }
        String name = original.getName();
        boolean locked = name.startsWith("java.util.Collections$Synchronized");
        boolean readOnly = name.startsWith("java.util.ImmutableCollections$")
                || name.startsWith("java.util.Collections$Unmodifiable")
                || name.startsWith("java.util.Collections$Singleton")
                || name.startsWith("java.util.Collections$Empty");
        if (!locked && !readOnly) {
            return copy;
        }
        if (copy instanceof TreeMap map) {
            return locked ? Collections.synchronizedNavigableMap(map) : Collections.unmodifiableNavigableMap(map);
        }
        if (copy instanceof Map map) {
            return locked ? Collections.synchronizedMap(map) : Collections.unmodifiableMap(map);
        }
        if (copy instanceof TreeSet set) {
            return locked ? Collections.synchronizedNavigableSet(set) : Collections.unmodifiableNavigableSet(set);
        }
        if (copy instanceof Set set) {
            return locked ? Collections.synchronizedSet(set) : Collections.unmodifiableSet(set);
        }
        return locked ? Collections.synchronizedList((List) copy) : Collections.unmodifiableList((List) copy);
    }

    /**
     * Copying by {@code clone()} keeps the class of a subclass, such as a page of results that extends
     * {@code ArrayList}.
     */
    private static Optional<Function<Object, Object>> publicClone(Class<?> type) {
        try {
            Method clone = type.getMethod("clone");
            return Cloneable.class.isAssignableFrom(type) && clone.trySetAccessible()
                    ? Optional.of(original -> invoke(clone, original))
                    : Optional.empty();
        } catch (NoSuchMethodException notPublic) {
            return Optional.empty();
        }
    }

    private static Object invoke(Method clone, Object original) {
        try {
            return original.getClass().cast(clone.invoke(original));
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(clone + " failed.", e);
        }
    }

    private static <T> Map.Entry<Class<?>, Function<Object, Object>> copier(Class<T> type, Function<T, Object> copy) {
        return Map.entry(type, original -> copy.apply(type.cast(original)));
    }

    private static int capacity(BlockingQueue<?> queue) {
        return (int) Math.min(Integer.MAX_VALUE, (long) queue.size() + queue.remainingCapacity());
    }

    private static Collection fill(Collection empty, Collection elements) {
        empty.addAll(elements);
        return empty;
    }
}
