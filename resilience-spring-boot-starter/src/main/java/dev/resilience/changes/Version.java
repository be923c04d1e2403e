package dev.resilience.changes;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the history. The instance that makes it also publishes it as an application event.
 *
 * @param version counts from 1. Local changes are counted apart from stored ones
 * @param action change, reset, rollback, expiry, refresh, or superseded (a stored change replaced a local one)
 * @param local whether it is for this instance only, and ends with it
 */
public record Version(
        long version,
        Instant at,
        String by,
        @Nullable String reason,
        String action,
        boolean local,
        @Nullable Instant expires,
        List<Edit> edits) {
    /** One setting, before and after. Null is unset. */
    public record Edit(
            String key, @Nullable String oldValue, @Nullable String newValue) {}

    /** The form that replies, audit events and the store share. What is null is left out. */
    public Map<String, Object> toMap() {
        return JournalFormat.map(
                "version",
                version,
                "at",
                at,
                "by",
                by,
                "reason",
                reason,
                "action",
                action,
                "local",
                local,
                "expires",
                expires,
                "edits",
                edits.stream()
                        .map(edit -> JournalFormat.map("key", edit.key, "old", edit.oldValue, "new", edit.newValue))
                        .toList());
    }
}
