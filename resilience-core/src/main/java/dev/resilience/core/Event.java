package dev.resilience.core;

import org.jspecify.annotations.Nullable;

/**
 * Something that a guard did.
 *
 * @param type what happened
 * @param source the key of its settings, such as {@code circuit-breakers.payment} or {@code degradation}
 * @param detail a short description for people, which contains no text from a caller
 * @param cause the failure or refusal that caused it, or null
 */
public record Event(
        Type type, String source, String detail, @Nullable Throwable cause) {
    /** The kinds of event. */
    public enum Type {
        /** A state changed: for example, a breaker opened. The detail starts with the new state. */
        STATE_CHANGED,
        /** A setting changed at run time. */
        SETTING_CHANGED,
        /** A guard refused a call. */
        REFUSED,
        /** A retry started another attempt. */
        RETRIED,
        /** A stale value or a fallback was served. */
        DEGRADED
    }
}
