package dev.resilience.internal.changes;

import dev.resilience.core.spi.settings.SettingValue;
import java.time.Instant;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A run-time override of one setting. Timed changes form a stack, in which each outlasts the one above it.
 *
 * @param value null if an earlier change is temporarily reset
 * @param beneath the change that applies again when this one expires, or null if the configured value does
 */
record Change(
        @Nullable String value,
        String origin,
        @Nullable Instant expires,
        @Nullable Change beneath) {
    /** No change: the setting has its configured value. */
    static final Change NONE = new Change(null, "", null, null);

    /**
     * The start of the origin of a change to a rule or limit that is not configured. Only such changes create anything, so
     * a change to a guard that a release has removed stays skipped. The mark is part of the stored format.
     */
    private static final String CREATION_MARK = "created in ";

    Change {
        if (expires == null || (beneath != null && beneath.isNone())) {
            beneath = null;
        }
    }

    boolean isNone() {
        return value == null && expires == null;
    }

    /** Whether this change is part of a rule or limit that changes create. */
    boolean creates() {
        return origin.startsWith(CREATION_MARK);
    }

    Change asCreating() {
        return new Change(value, CREATION_MARK + origin, expires, beneath);
    }

    /** Only for a change that has a value. */
    SettingValue toSettingValue() {
        return new SettingValue(Objects.requireNonNull(value), origin);
    }

    /** The change that applies at that time. */
    Change at(Instant now) {
        return expires == null || expires.isAfter(now) ? this : next().at(now);
    }

    private Change next() {
        return Objects.requireNonNullElse(beneath, NONE);
    }

    /** This change until that time, and after it the changes of the other stack that have not expired. */
    Change until(Instant end, Change after) {
        if (expires == null || !expires.isBefore(end)) {
            return new Change(value, origin, end, after.at(end));
        }
        return beneath == null && after.at(end).isNone()
                ? this
                : new Change(value, origin, expires, next().until(end, after));
    }

    /** This stack, with the expiry {@code from} moved to {@code to}. Null means no expiry. */
    Change extended(Instant from, @Nullable Instant to) {
        if (expires == null) {
            return this;
        }
        return expires.equals(from)
                ? new Change(value, origin, to, null)
                : new Change(value, origin, expires, next().extended(from, to));
    }

    /** This change and those beneath it. */
    Stream<Change> stack() {
        return Stream.iterate(this, each -> !each.isNone(), Change::next);
    }

    Stream<Instant> expiries() {
        return stack().map(Change::expires).filter(Objects::nonNull);
    }
}
