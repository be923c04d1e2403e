package dev.resilience.changes;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry in the history of run-time changes. The instance that creates it also publishes it as an application event.
 *
 * @param version the number, counted from 1. Local changes are numbered separately from stored ones
 * @param at when it was created
 * @param by the operator's name, or {@code anonymous}, {@code code} or {@code system}
 * @param reason the reason that the operator gave, or null
 * @param action change, reset, add, remove, undo, rollback, expiry, refresh, or superseded (a stored change ended a
 *     local one)
 * @param local whether it applies to this instance only, and is lost when the instance stops
 * @param expires when the first of its edits expires, or null if none does
 * @param edits the settings that it changed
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
    /**
     * The change to one setting.
     *
     * @param key the key without {@code resilience.}, such as {@code rate-limits.api.rate}. One entry of a list has a
     *     key such as {@code http.deny.entries[user:ann]}, and the values {@code listed} and {@code not listed}
     * @param oldValue the value before, or null if it was not set
     * @param newValue the value after, or null if it is not set
     */
    public record Edit(
            String key, @Nullable String oldValue, @Nullable String newValue) {}

    /** Returns a new, mutable map in the form that endpoints, audit events and the store use. Nulls are left out. */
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
