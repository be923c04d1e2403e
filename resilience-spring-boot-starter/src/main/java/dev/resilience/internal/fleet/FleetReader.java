package dev.resilience.internal.fleet;

import dev.resilience.internal.redis.FleetKey;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Reads the fleet's state when someone asks, and at most once a second. All views and searches share that command. */
public final class FleetReader {
    /** Equal to {@code SEARCHES} in the fleet's Lua scripts. */
    static final int MAX_SEARCHES = 8;

    private static final long READ_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** How long a search stays open, so that a page that repeats it finds the answers in the last snapshot. */
    private static final long SEARCH_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final @Nullable FleetKey key;
    private final Lock lock = new ReentrantLock();

    /** When each search was last asked for, oldest first. */
    private final Map<String, Long> searches = new LinkedHashMap<>();

    private @Nullable FleetSnapshot last;
    private long readAt;

    /** The key is null without the Redis store. */
    public FleetReader(@Nullable FleetKey key) {
        this.key = key;
    }

    boolean isShared() {
        return key != null;
    }

    int instancesOnRedis() {
        return key == null ? 1 : key.instances();
    }

    /** It may block for one command. The snapshot may be a second old, and so may not hold this search yet. */
    FleetSnapshot read(@Nullable String search) {
        if (key == null) {
            return FleetSnapshot.empty(null);
        }
        lock.lock();
        try {
            long now = System.nanoTime();
            if (search != null) {
                searches.remove(search);
                searches.put(search, now);
                if (searches.size() > MAX_SEARCHES) {
                    searches.remove(searches.keySet().iterator().next());
                }
            }
            if (last == null || now - readAt >= READ_NANOS) {
                searches.values().removeIf(asked -> now - asked > SEARCH_NANOS);
                last = fetch(key, List.copyOf(searches.keySet()));
                readAt = System.nanoTime();
            }
            return last;
        } finally {
            lock.unlock();
        }
    }

    private static FleetSnapshot fetch(FleetKey key, List<String> searches) {
        try {
            return FleetSnapshot.parse(key.read(searches), searches);
        } catch (IllegalStateException e) {
            return FleetSnapshot.empty(String.valueOf(e.getMessage()));
        } catch (RuntimeException e) {
            return FleetSnapshot.empty("The reply from Redis cannot be read (" + e + ")");
        }
    }
}
