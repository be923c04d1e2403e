package dev.resilience.internal.changes;

import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A run-time override of one setting.
 *
 * @param value null if an earlier change is temporarily reset
 * @param beneath the permanent change that applies again when this one expires
 */
record Change(
        @Nullable String value,
        String origin,
        @Nullable Instant expires,
        @Nullable Change beneath) {
    /** No change: the setting has its configured value. */
    static final Change NONE = new Change(null, "", null, null);

    /** The change that applies at that time. */
    Change at(Instant now) {
        return expires == null || expires.isAfter(now) ? this : permanent();
    }

    Change permanent() {
        return expires == null ? this : Objects.requireNonNullElse(beneath, NONE);
    }
}
