package dev.resilience.internal.cache;

import dev.resilience.core.spi.Causes;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;

/**
 * One invocation's view of a cache. It stores nothing if a feature was degraded during that invocation, and no failed
 * result.
 */
final class DegradationAwareCache implements Cache {
    /** With {@code sync = true} the cache itself calls the method, and only an exception keeps it from storing. */
    private static final class DegradedResultException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        DegradedResultException() {
            super(
                    "The result is not cached, because it is a failure, or a feature was degraded while it was computed.",
                    null,
                    false,
                    false);
        }
    }

    /** A result that this invocation computed, but did not store in the cache. */
    private record Withheld<T extends @Nullable Object>(T value) {}

    private final Cache cache;
    private final Predicate<@Nullable Object> withholds;
    private final boolean updates;

    /**
     * With {@code updates}, a put means that the data has changed, so the old entry is evicted if the put is skipped.
     */
    DegradationAwareCache(Cache cache, Predicate<@Nullable Object> withholds, boolean updates) {
        this.cache = cache;
        this.withholds = withholds;
        this.updates = updates;
    }

    @Override
    public void put(Object key, @Nullable Object value) {
        if (!withholds.test(value)) {
            cache.put(key, value);
        } else if (updates) {
            cache.evict(key);
        }
    }

    @Override
    public @Nullable ValueWrapper putIfAbsent(Object key, @Nullable Object value) {
        return withholds.test(value) ? cache.get(key) : cache.putIfAbsent(key, value);
    }

    @Override
    public <T> @Nullable T get(Object key, Callable<T> loader) {
        AtomicReference<@Nullable Withheld<T>> withheld = new AtomicReference<>();
        try {
            return cache.get(key, () -> unlessDegraded(loader.call(), withheld));
        } catch (RuntimeException e) {
            if (Causes.find(e, DegradedResultException.class) == null) {
                throw e;
            }
            Withheld<T> own = withheld.get();
            return own != null ? own.value : loadAlone(key, loader);
        }
    }

    /** The invocation that this one waited for was degraded, and its result was meant for its own caller. */
    private static <T> T loadAlone(Object key, Callable<T> loader) {
        try {
            return loader.call();
        } catch (Exception e) {
            throw new ValueRetrievalException(key, loader, e);
        }
    }

    @Override
    public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
        AtomicReference<@Nullable Withheld<T>> withheld = new AtomicReference<>();
        return cache.retrieve(key, () -> loader.get().thenApply(value -> unlessDegraded(value, withheld)))
                .exceptionallyCompose(error -> {
                    if (Causes.find(error, DegradedResultException.class) == null) {
                        return CompletableFuture.failedFuture(error);
                    }
                    Withheld<T> own = withheld.get();
                    return own != null ? CompletableFuture.completedFuture(own.value) : loader.get();
                });
    }

    private <T> T unlessDegraded(T value, AtomicReference<@Nullable Withheld<T>> withheld) {
        if (withholds.test(value)) {
            withheld.set(new Withheld<>(value));
            throw new DegradedResultException();
        }
        return value;
    }

    @Override
    public String getName() {
        return cache.getName();
    }

    @Override
    public Object getNativeCache() {
        return cache.getNativeCache();
    }

    @Override
    public @Nullable ValueWrapper get(Object key) {
        return cache.get(key);
    }

    @Override
    public <T> @Nullable T get(Object key, @Nullable Class<T> type) {
        return cache.get(key, type);
    }

    @Override
    public @Nullable CompletableFuture<?> retrieve(Object key) {
        return cache.retrieve(key);
    }

    @Override
    public void evict(Object key) {
        cache.evict(key);
    }

    @Override
    public boolean evictIfPresent(Object key) {
        return cache.evictIfPresent(key);
    }

    @Override
    public void clear() {
        cache.clear();
    }

    @Override
    public boolean invalidate() {
        return cache.invalidate();
    }

    @Override
    public String toString() {
        return cache.toString();
    }
}
