package dev.resilience.internal.support;

import dev.resilience.core.spi.Keys;
import org.jspecify.annotations.Nullable;

/** Bounds the names of callers that are kept for operators to see. */
public final class CallerNames {
    /** Room for any e-mail address. */
    private static final int MAX_LENGTH = 256;

    private static final int KEPT_LENGTH = 200;

    private CallerNames() {}

    /**
     * Returns the name itself, or for a long name its beginning and its digest. Such a shortened name is still too long
     * to pass {@link #isExact}.
     */
    public static @Nullable String bounded(@Nullable String name) {
        return name == null || isExact(name) ? name : name.substring(0, KEPT_LENGTH) + "..." + Keys.text(name);
    }

    /** Whether a result of {@link #bounded} is the caller's real name, so that a setting can use it. */
    public static boolean isExact(String name) {
        return name.length() <= MAX_LENGTH;
    }
}
