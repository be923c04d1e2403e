package dev.resilience.internal.changes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.resilience.changes.Version;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.Durations;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Text;
import dev.resilience.core.spi.settings.Values;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Writes the next version of a journal.
 *
 * @param beneath the stored journal, if the base is the local one
 */
record JournalEditor(
        ChangeApplier applier, Journal base, @Nullable Journal beneath, Instant now) {
    /** Far above any real key. Keys are logged, and stored several times in each version. */
    private static final int MAX_KEY_LENGTH = 300;

    private static final Duration DEFAULT_LIFETIME = Duration.ofMinutes(10);

    /** The edits that set these values, by canonical key. A null value resets the key. */
    Map<String, Change> edits(Map<String, @Nullable String> values, ChangeRequest request) {
        Map<String, Change> edits = Journal.byKey(Map.of());
        values.forEach((typed, value) -> {
            String bare = typed.strip().replaceFirst("^resilience\\.", "");
            if (value == null && bare.length() <= Values.MAX_LENGTH && isOrphaned(bare)) {
                edits.put(bare, Change.NONE);
                return;
            }
            if (bare.length() > MAX_KEY_LENGTH
                    && !(bare.length() <= Values.MAX_LENGTH && base.active().containsKey(bare))) {
                throw new IllegalArgumentException("The key " + Text.quote(bare) + " is too long. A key has at most "
                        + MAX_KEY_LENGTH + " characters.");
            }
            Engine.Address address = applier.address(bare);
            String key = ChangeApplier.key(address);
            if (value != null && value.length() > Values.MAX_LENGTH) {
                throw new IllegalArgumentException(key + ": a value has at most " + Values.MAX_LENGTH + " characters.");
            }
            if (value != null && !UTF_8.newEncoder().canEncode(key + " " + value)) {
                throw new IllegalArgumentException(Text.excerpt(key + " = " + value)
                        + " holds half of a character (a lone surrogate), which cannot be stored.");
            }
            Duration maxLifetime = address.owner().longestChange();
            Change change = new Change(value, origin(request), null, null);
            if (maxLifetime == null || value == null) {
                edits.put(key, withLifetime(key, change, request));
            } else {
                edits.putAll(withCommonExpiry(address.owner(), key, change, maxLifetime, request.lifetime()));
            }
        });
        return edits;
    }

    /** Whether a change is stored under this key, although its setting no longer exists or now has another key. */
    private boolean isOrphaned(String key) {
        return base.active().containsKey(key)
                && applier.find(key)
                        .filter(address ->
                                Names.relax(ChangeApplier.key(address)).equals(Names.relax(key)))
                        .isEmpty();
    }

    /**
     * Gives all changes of one owner the same expiry. If a drill's {@code share} expired before its {@code fail}, for
     * example, every call would fail.
     */
    private Map<String, Change> withCommonExpiry(
            LiveSettings<?> owner, String key, Change change, Duration maxLifetime, @Nullable Duration requested) {
        if (requested != null && requested.compareTo(maxLifetime) > 0) {
            throw new IllegalArgumentException(
                    key + ": expiresIn can be at most " + Durations.format(maxLifetime) + ".");
        }
        Map<String, Change> all = Journal.byKey(base.active());
        all.entrySet()
                .removeIf(each -> each.getValue().at(now).value() == null
                        || applier.find(each.getKey())
                                .filter(at -> at.owner().equals(owner))
                                .isEmpty());
        Instant end = requested != null
                ? now.plus(requested)
                : all.values().stream()
                        .map(Change::expires)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(now.plus(DEFAULT_LIFETIME));
        all.values().removeIf(each -> end.equals(each.expires()));
        all.put(key, change);
        all.replaceAll((name, each) -> new Change(each.value(), each.origin(), end, null));
        return all;
    }

    Map<String, Change> editsBackTo(long version, ChangeRequest request) {
        Map<String, Change> edits = base.editsBackTo(version, now);
        edits.replaceAll((key, change) -> withLifetime(key, change, request));
        return edits;
    }

    /** Applies the requested lifetime. When the change expires, the last permanent change applies again. */
    private Change withLifetime(String key, Change change, ChangeRequest request) {
        Duration lifetime = request.lifetime();
        if (lifetime == null) {
            return change;
        }
        Instant end = now.plus(lifetime);
        Instant own = change.expires();
        return new Change(
                change.value(),
                change.origin(),
                own != null && own.isBefore(end) ? own : end,
                base.get(key).permanent());
    }

    private String origin(ChangeRequest request) {
        return "run-time change " + (base.version() + 1) + (beneath != null ? " on this instance" : "") + " by "
                + request.by() + (request.reason() == null ? "" : ": " + request.reason());
    }

    Journal record(String action, String by, @Nullable String reason, Map<String, Change> edits) {
        List<Version.Edit> shown = new ArrayList<>();
        edits.forEach((key, change) -> shown.add(new Version.Edit(key, shown(key, base.get(key)), shown(key, change))));
        Instant expires = edits.values().stream()
                .map(Change::expires)
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder())
                .orElse(null);
        return base.with(
                new Version(base.version() + 1, now, by, reason, action, beneath != null, expires, List.copyOf(shown)),
                edits);
    }

    private @Nullable String shown(String key, Change change) {
        return applier.value(
                key,
                change.value() == null && beneath != null ? beneath.get(key).at(now) : change);
    }

    /** Records that a refresh changed the stated settings. This version overrides nothing, so a rollback skips it. */
    Journal refresh(List<Version.Edit> edits) {
        return base.with(
                new Version(base.version() + 1, now, "system", null, "refresh", beneath != null, null, edits),
                Map.of());
    }
}
