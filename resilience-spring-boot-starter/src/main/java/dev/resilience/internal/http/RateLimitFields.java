package dev.resilience.internal.http;

import dev.resilience.core.spi.Quota;
import dev.resilience.core.spi.settings.Names;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The fields of draft-ietf-httpapi-ratelimit-headers-10. */
final class RateLimitFields {
    static final String STATE = "RateLimit";
    static final String POLICY = "RateLimit-Policy";

    private static final Pattern LEFT = Pattern.compile(";\\s*r=(\\d{1,18})");

    private static final long NANOS_PER_SECOND = 1_000_000_000;

    private RateLimitFields() {}

    /** Returns the remaining permits that a RateLimit field reports, or {@code Long.MAX_VALUE} if it reports none. */
    static long left(@Nullable String state) {
        Matcher left = state == null ? null : LEFT.matcher(state);
        return left != null && left.find() ? Long.parseLong(left.group(1)) : Long.MAX_VALUE;
    }

    /** Sets both fields, and returns the value of {@link #STATE}. */
    static String write(Quota quota, BiConsumer<String, String> headers) {
        // A window is whole seconds, so 5/100ms is stated as 50 in 1 s.
        long window = seconds(quota.periodNanos());
        long count = Math.round(quota.count() * ((double) window * NANOS_PER_SECOND / quota.periodNanos()));
        headers.accept(POLICY, "\"" + Names.inHeader(quota.name()) + "\";q=" + count + ";w=" + window);
        String state = state(quota.name(), quota.left(), quota.resetNanos());
        headers.accept(STATE, state);
        return state;
    }

    static String state(String name, long left, long resetNanos) {
        return "\"" + Names.inHeader(name) + "\";r=" + left + ";t=" + seconds(resetNanos);
    }

    /** Rounds up, so that a client that waits this long is not refused again. */
    static long seconds(long nanos) {
        return (nanos + NANOS_PER_SECOND - 1) / NANOS_PER_SECOND;
    }
}
