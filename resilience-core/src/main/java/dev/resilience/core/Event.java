package dev.resilience.core;

import org.jspecify.annotations.Nullable;

/**
 * Something that a guard did.
 *
 * @param source the key of its settings, such as {@code circuit-breakers.payment} or {@code degradation}
 * @param detail a few words for people; it holds no text from a caller
 * @param cause the failure or refusal behind it
 */
public record Event(
        Type type, String source, String detail, @Nullable Throwable cause) {
    public enum Type {
        /** A breaker opened or closed, or the like. The detail starts with the new state. */
        STATE_CHANGED,
        /** A setting changed at run time. */
        SETTING_CHANGED,
        REFUSED,
        RETRIED,
        /** A stale value or a fallback was served. */
        DEGRADED
    }
}
