package dev.resilience.internal.changes;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Who requests a change, why, for how long, and for which instances.
 *
 * @param lifetime null for a permanent change
 * @param local whether it is for this instance only, and so is never stored
 * @param ifVersion the version that must be the latest, or null for any
 */
public record ChangeRequest(
        String by,
        @Nullable String reason,
        @Nullable Duration lifetime,
        boolean local,
        @Nullable Long ifVersion) {
    private static final int MAX_NOTE_LENGTH = 200;

    public ChangeRequest {
        by = note(by);
        reason = reason == null ? null : note(reason);
        if (lifetime != null && lifetime.isZero()) {
            throw new IllegalArgumentException("expiresIn is 0. It must be longer than that.");
        }
    }

    public ChangeRequest(String by, @Nullable String reason, @Nullable Duration lifetime, boolean local) {
        this(by, reason, lifetime, local, null);
    }

    /**
     * Notes are logged and stored, so each is cut to one short line. Control characters, lone surrogates and
     * bidirectional overrides are replaced by spaces.
     */
    private static String note(String text) {
        return StringUtils.truncate(text, MAX_NOTE_LENGTH)
                .replaceAll("[\\p{Cc}\\p{Cs}\\p{Zl}\\p{Zp}\\u202A-\\u202E\\u2066-\\u2069]", " ");
    }
}
