package dev.resilience.core.overload;

import dev.resilience.core.Priority;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is being shed, and why.
 *
 * @param shedding the most important priority that is giving way, or null if the service has room for all
 * @param reason what was measured when that priority began to give way; empty if none is
 * @param stalled the features and routes that have stopped answering, and are held to a few calls each
 */
public record Overload(@Nullable Priority shedding, String reason, List<String> stalled) {
    /** Nothing is shed. */
    public static final Overload NONE = new Overload(null, "", List.of());

    /** How many priorities give way: 0 for none, 1 for P3, and so on to 4 for P0. */
    public int level() {
        return shedding == null ? 0 : Priority.values().length - shedding.ordinal();
    }

    /** One line for people, to follow "shedding is". It starts with {@code idle} or {@code active}. */
    public String describe() {
        List<String> causes = new ArrayList<>();
        if (shedding != null) {
            causes.add(shedding + (shedding == Priority.P3 ? "" : " and below") + ", because " + reason);
        }
        if (!stalled.isEmpty()) {
            causes.add("what has stopped answering: " + String.join(", ", stalled));
        }
        return causes.isEmpty() ? "idle: there is room for all" : "active for " + String.join("; and for ", causes);
    }
}
