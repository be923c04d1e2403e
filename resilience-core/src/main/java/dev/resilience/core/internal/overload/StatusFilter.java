package dev.resilience.core.internal.overload;

import dev.resilience.core.spi.OverloadControl.Status;
import java.util.HashMap;
import java.util.Map;

/**
 * Decides which changes of the overload status are announced. The status can change many times a second in a surge. So a
 * worse one is announced at once, and a better one only when it has lasted or shedding has ended. It is not thread-safe.
 */
final class StatusFilter {
    /** How long an improvement must last before it is announced. */
    private static final long SETTLED_NANOS = 30_000_000_000L;

    // When each level of shedding was last reached, and when each flow was last stalled.
    private final Map<Integer, Long> levels = new HashMap<>();
    private final Map<String, Long> stalled = new HashMap<>();

    boolean shouldAnnounce(Status status, long now) {
        boolean changed = false;
        for (int level = 1; level <= status.level(); level++) {
            changed |= levels.put(level, now) == null;
        }
        for (String flow : status.stalled()) {
            changed |= stalled.put(flow, now) == null;
        }
        boolean idle = status.equals(Status.NONE);
        changed |= levels.values().removeIf(at -> idle || now - at > SETTLED_NANOS);
        changed |= stalled.values().removeIf(at -> idle || now - at > SETTLED_NANOS);
        return changed;
    }
}
