package dev.resilience.changes;

import dev.resilience.core.settings.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Writes the next version of a journal. */
record Draft(Owners owners, Journal base, boolean local, Instant now) {
    /** An operator's edits: those with no origin yet are signed, and all are given the intent's lifetime. */
    Journal make(String action, Intent intent, Map<String, Change> edits) {
        Map<String, Change> signed = new LinkedHashMap<>();
        String origin = (local ? "local " : "") + "run-time change " + (base.version() + 1) + " by " + intent.by()
                + (intent.reason() == null ? "" : ": " + intent.reason());
        edits.forEach((key, change) -> {
            boolean restored = !change.origin().isEmpty();
            Duration lifetime = lifetime(key, change.value() != null && !restored, intent.lifetime());
            if (lifetime == null) {
                signed.put(key, restored ? change : new Change(change.value(), origin, null, null));
                return;
            }
            Instant end = now.plus(lifetime);
            Instant own = change.expires();
            signed.put(
                    key,
                    new Change(
                            change.value(),
                            origin,
                            own != null && own.isBefore(end) ? own : end,
                            base.get(key).lasting()));
        });
        return record(action, intent.by(), intent.reason(), signed);
    }

    private @Nullable Duration lifetime(String key, boolean fresh, @Nullable Duration asked) {
        Duration longest = !fresh ? null : owners.address(key).owner().longestChange();
        if (longest != null && asked != null && asked.compareTo(longest) > 0) {
            throw new IllegalArgumentException(key + ": expiresIn can be at most " + Durations.format(longest) + ".");
        }
        return asked == null ? longest : asked;
    }

    Journal record(String action, String by, @Nullable String reason, Map<String, Change> edits) {
        List<Version.Edit> shown = new ArrayList<>();
        edits.forEach((key, change) ->
                shown.add(new Version.Edit(key, owners.value(key, base.get(key)), owners.value(key, change))));
        Instant expires = edits.values().stream()
                .map(Change::expires)
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder())
                .orElse(null);
        return base.with(
                new Version(base.version() + 1, now, by, reason, action, local, expires, List.copyOf(shown)), edits);
    }
}
