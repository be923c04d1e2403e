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
        ChangeApplier owners, Journal base, @Nullable Journal beneath, Instant now) {
    /** Far above any real key. Keys are logged, and stored several times in each version. */
    private static final int LONGEST_KEY = 300;

    private static final Duration USUAL_LIFETIME = Duration.ofMinutes(10);

    /** The edits that set values, by their one spelling. A null value drops the change. */
    Map<String, Change> edits(Map<String, @Nullable String> values, ChangeRequest intent) {
        Map<String, Change> edits = Journal.byKey(Map.of());
        values.forEach((typed, value) -> {
            String bare = typed.strip().replaceFirst("^resilience\\.", "");
            if (value == null && bare.length() <= Values.LONGEST && isStray(bare)) {
                edits.put(bare, Change.NONE);
                return;
            }
            if (bare.length() > LONGEST_KEY
                    && !(bare.length() <= Values.LONGEST && base.inForce().containsKey(bare))) {
                throw new IllegalArgumentException("The key " + Text.quote(bare) + " is too long. A key has at most "
                        + LONGEST_KEY + " characters.");
            }
            Engine.Address address = owners.address(bare);
            String key = ChangeApplier.key(address);
            if (value != null && value.length() > Values.LONGEST) {
                throw new IllegalArgumentException(key + ": a value has at most " + Values.LONGEST + " characters.");
            }
            if (value != null && !UTF_8.newEncoder().canEncode(key + " " + value)) {
                throw new IllegalArgumentException(Text.excerpt(key + " = " + value)
                        + " holds half of a character (a lone surrogate), which cannot be stored.");
            }
            Duration longest = address.owner().longestChange();
            Change change = new Change(value, origin(intent), null, null);
            if (longest == null || value == null) {
                edits.put(key, limited(key, change, intent));
            } else {
                edits.putAll(endingTogether(address.owner(), key, change, longest, intent.lifetime()));
            }
        });
        return edits;
    }

    /** Whether a change is kept under this key, although its setting is gone or has another key now. */
    private boolean isStray(String key) {
        return base.inForce().containsKey(key)
                && owners.find(key)
                        .filter(address ->
                                Names.relax(ChangeApplier.key(address)).equals(Names.relax(key)))
                        .isEmpty();
    }

    /** Were a drill's share to end before its failures, every call would fail. So an owner's changes have one end. */
    private Map<String, Change> endingTogether(
            LiveSettings<?> owner, String key, Change change, Duration longest, @Nullable Duration asked) {
        if (asked != null && asked.compareTo(longest) > 0) {
            throw new IllegalArgumentException(key + ": expiresIn can be at most " + Durations.format(longest) + ".");
        }
        Map<String, Change> all = Journal.byKey(base.inForce());
        all.entrySet()
                .removeIf(each -> each.getValue().at(now).value() == null
                        || owners.find(each.getKey())
                                .filter(at -> at.owner().equals(owner))
                                .isEmpty());
        Instant end = asked != null
                ? now.plus(asked)
                : all.values().stream()
                        .map(Change::expires)
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(now.plus(USUAL_LIFETIME));
        all.values().removeIf(each -> end.equals(each.expires()));
        all.put(key, change);
        all.replaceAll((name, each) -> new Change(each.value(), each.origin(), end, null));
        return all;
    }

    Map<String, Change> editsBackTo(long version, ChangeRequest intent) {
        Map<String, Change> edits = base.editsBackTo(version, now);
        edits.replaceAll((key, change) -> limited(key, change, intent));
        return edits;
    }

    /** A change that expires gives way to the last one that did not. */
    private Change limited(String key, Change change, ChangeRequest intent) {
        Duration lifetime = intent.lifetime();
        if (lifetime == null) {
            return change;
        }
        Instant end = now.plus(lifetime);
        Instant own = change.expires();
        return new Change(
                change.value(),
                change.origin(),
                own != null && own.isBefore(end) ? own : end,
                base.get(key).lasting());
    }

    private String origin(ChangeRequest intent) {
        return "run-time change " + (base.version() + 1) + (beneath != null ? " on this instance" : "") + " by "
                + intent.by() + (intent.reason() == null ? "" : ": " + intent.reason());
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
        return owners.value(
                key,
                change.value() == null && beneath != null ? beneath.get(key).at(now) : change);
    }

    /** A version in which stated settings changed. It lays nothing over them, so a rollback passes it by. */
    Journal refresh(List<Version.Edit> edits) {
        return base.with(
                new Version(base.version() + 1, now, "system", null, "refresh", beneath != null, null, edits),
                Map.of());
    }
}
