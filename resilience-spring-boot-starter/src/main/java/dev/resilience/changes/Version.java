package dev.resilience.changes;

import java.time.Instant;
import java.util.LinkedHashMap;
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

    /** A new, mutable map in the form that replies, audit events and the store share. What is null is left out. */
    public Map<String, Object> toMap() {
        Map<String, Object> map = new LinkedHashMap<>();
        put(map, "version", version);
        put(map, "at", at.toString());
        put(map, "by", by);
        put(map, "reason", reason);
        put(map, "action", action);
        put(map, "local", local);
        put(map, "expires", expires == null ? null : expires.toString());
        put(map, "edits", edits.stream().map(Version::toMap).toList());
        return map;
    }

    private static Map<String, Object> toMap(Edit edit) {
        Map<String, Object> map = new LinkedHashMap<>();
        put(map, "key", edit.key);
        put(map, "old", edit.oldValue);
        put(map, "new", edit.newValue);
        return map;
    }

    private static void put(Map<String, Object> map, String key, @Nullable Object value) {
        if (value != null) {
            map.put(key, value);
        }
    }
}
