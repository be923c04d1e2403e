package dev.resilience.core.internal.overload;

import dev.resilience.core.spi.OverloadControl.Status;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Decides what is announced of the overload status, which can change many times a second in a surge. The announced
 * status is the worst of the recent ones, until shedding ends. It is not thread-safe.
 */
final class StatusFilter {
    /** How long an improvement must last before it is announced. */
    private static final long SETTLED_NANOS = 30_000_000_000L;

    private record Seen(Status status, long at) {}

    private final NavigableMap<Integer, Seen> latestByLevel = new TreeMap<>();
    private final Map<String, Long> stalledAt = new TreeMap<>();
    private Status announced = Status.NONE;

    /** Returns the status to announce, or null if the last announcement still holds. */
    @Nullable
    Status update(Status current, long now) {
        boolean idle = current.equals(Status.NONE);
        latestByLevel.values().removeIf(seen -> idle || now - seen.at > SETTLED_NANOS);
        stalledAt.values().removeIf(at -> idle || now - at > SETTLED_NANOS);
        latestByLevel.put(current.level(), new Seen(current, now));
        current.stalled().forEach(flow -> stalledAt.put(flow, now));

        Status worst = latestByLevel.lastEntry().getValue().status;
        List<String> stalled = List.copyOf(stalledAt.keySet());
        if (worst.level() == announced.level() && stalled.equals(announced.stalled())) {
            return null;
        }
        announced = new Status(worst.shedding(), worst.reason(), stalled);
        return announced;
    }
}
