package dev.resilience.internal.changes;

import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What an operator has laid over one setting.
 *
 * @param value null where a change is dropped for a time
 * @param beneath the lasting change that returns when this one expires
 */
record Change(
        @Nullable String value,
        String origin,
        @Nullable Instant expires,
        @Nullable Change beneath) {
    /** No change: the setting is as it was stated. */
    static final Change NONE = new Change(null, "", null, null);

    /** What is left of it at that time. */
    Change at(Instant now) {
        return expires == null || expires.isAfter(now) ? this : lasting();
    }

    Change lasting() {
        return expires == null ? this : Objects.requireNonNullElse(beneath, NONE);
    }
}
