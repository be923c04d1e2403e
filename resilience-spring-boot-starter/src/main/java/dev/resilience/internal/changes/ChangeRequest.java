package dev.resilience.internal.changes;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * Who asks for a change, why, for how long, and how far it is to reach.
 *
 * @param lifetime null for a change that lasts
 * @param local whether it is for this instance only, and so never touches the store
 */
public record ChangeRequest(
        String by, @Nullable String reason, @Nullable Duration lifetime, boolean local) {
    private static final int LONGEST_NOTE = 200;

    public ChangeRequest {
        by = note(by);
        reason = reason == null ? null : note(reason);
        if (lifetime != null && lifetime.isZero()) {
            throw new IllegalArgumentException("expiresIn is 0. It must be longer than that.");
        }
    }

    /** Notes reach logs and the store, so each is one short line of whole characters, which cannot reverse what follows it. */
    private static String note(String text) {
        return StringUtils.truncate(text, LONGEST_NOTE)
                .replaceAll("[\\p{Cc}\\p{Cs}\\p{Zl}\\p{Zp}\\u202A-\\u202E\\u2066-\\u2069]", " ");
    }
}
