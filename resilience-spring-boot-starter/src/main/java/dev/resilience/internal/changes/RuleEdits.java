package dev.resilience.internal.changes;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Values;
import dev.resilience.internal.http.StringList;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Completes the edits of a request that concern HTTP rules and their guards.
 *
 * <p>A created limit can set {@code per} and {@code shared}, but no expression. It applies only through rules, unless
 * {@code standalone} lets code look it up. It must exist for as long as a rule uses it. If a rule or limit was created
 * with an expiry, later edits of it expire no later than it does.
 *
 * @param base the journal that the request is written to
 * @param stored the stored journal if the base is the local one, and otherwise an empty one
 */
record RuleEdits(RuleCatalog catalog, Journal base, Journal stored, Instant now) {
    /** Turns the reset of a whole rule or limit into resets of all its changes. That includes a rule's timeout. */
    Map<String, @Nullable String> expand(Map<String, @Nullable String> values) {
        Map<String, @Nullable String> expanded = new LinkedHashMap<>();
        values.forEach((typed, value) -> {
            RuleKey whole = RuleKey.parse(typed)
                    .filter(key -> value == null && key.setting().isEmpty() && key.type() != RuleKey.Type.TIMEOUT)
                    .orElse(null);
            if (whole == null) {
                expanded.put(typed, value);
                return;
            }
            List<String> keys = keysOf(whole, base.active());
            if (keys.isEmpty()) {
                throw new IllegalArgumentException(nothingToReset(whole));
            }
            keys.forEach(key -> expanded.put(key, null));
        });
        return expanded;
    }

    /**
     * The undo of a creation also drops the later edits. They would form an incomplete rule or limit, or apply to the
     * next one of that name.
     *
     * @param introduced the keys that the undone version gave their first value
     */
    Map<String, Change> withLeftovers(Map<String, Change> edits, List<String> introduced) {
        Map<String, Change> all = Journal.byKey(edits);
        Map<String, Change> ending = Journal.byKey(edits);
        if (!edits.isEmpty()) { // With no edits, later versions have set every key again.
            introduced.forEach(key -> ending.put(key, Change.NONE));
        }
        ending.forEach((changedKey, change) -> catalog.managed(changedKey)
                .filter(key -> key.type() != RuleKey.Type.TIMEOUT && Names.same(changedKey, key.requiredKey()))
                .filter(key -> change.isNone() && stored.get(changedKey).at(now).value() == null)
                .filter(key -> !catalog.isConfigured(key))
                .ifPresent(key -> keysOf(key, base.active()).forEach(left -> all.put(left, Change.NONE))));
        return all;
    }

    /**
     * The keys of the local changes to created rules and limits that these stored versions have removed. They would
     * otherwise apply to the next rule or limit of that name.
     */
    List<String> leftoversAfter(List<Journal.Step> steps) {
        return base.active().keySet().stream()
                .filter(key -> base.get(key).stack().anyMatch(Change::creates))
                .filter(key -> catalog.managed(key)
                        .flatMap(RuleKey::parent)
                        .filter(parent -> wasRemoved(parent, steps))
                        .isPresent())
                .toList();
    }

    /** One read of the store may bring both the removal and a new creation. */
    private boolean wasRemoved(RuleKey key, List<Journal.Step> steps) {
        return !catalog.isConfigured(key)
                && base.get(key.requiredKey()).isNone()
                && steps.stream().anyMatch(step -> step.foundUnset(key.requiredKey()) || !exists(key, now));
    }

    private List<String> keysOf(RuleKey whole, Map<String, Change> changes) {
        return changes.keySet().stream()
                .filter(changedKey -> RuleKey.parse(changedKey)
                        .filter(key -> key.type() != RuleKey.Type.TIMEOUT || catalog.manages(key))
                        .flatMap(RuleKey::parent)
                        .filter(key -> key.id().equals(whole.id()))
                        .isPresent())
                .toList();
    }

    private String nothingToReset(RuleKey whole) {
        if (catalog.live(whole) == null) {
            return catalog.notFoundMessage(whole);
        }
        if (!catalog.manages(whole) || catalog.isConfigured(whole)) {
            return whole.owner()
                    + " has no change to reset. It is part of the application, so no change can remove it.";
        }
        return keysOf(whole, stored.active()).isEmpty()
                ? whole.owner() + " was created on this instance only. Send \"local\":true to remove it."
                : whole.owner() + " was created for all instances. Remove it without \"local\".";
    }

    /** Marks the edits that create something, and refuses those that are almost certainly mistakes. */
    Map<String, Change> complete(Map<String, Change> edits) {
        Map<String, Change> completed = Journal.byKey(edits);
        edits.forEach((changedKey, change) -> catalog.managed(changedKey).ifPresent(key -> {
            if (change.value() == null) {
                checkReset(key, changedKey, edits);
            } else {
                completed.put(changedKey, complete(key, change, edits));
                if (Names.same(changedKey, key.requiredKey())) {
                    leftovers(key).forEach(old -> completed.putIfAbsent(old, Change.NONE));
                    if (defines(key, edits)) {
                        extended(key, change.expires()).forEach(completed::putIfAbsent);
                    }
                }
            }
        }));
        return completed;
    }

    /** The skipped changes to an earlier rule or limit of this name, which would otherwise apply to a new one. */
    private List<String> leftovers(RuleKey key) {
        if (key.type() == RuleKey.Type.TIMEOUT
                || catalog.isConfigured(key)
                || catalog.live(key) != null
                || exists(key, now)) {
            return List.of();
        }
        return keysOf(key, base.active()).stream()
                .filter(changedKey -> {
                    Change old = base.get(changedKey).at(now);
                    return old.value() != null && (key.type() == RuleKey.Type.RULE || old.creates());
                })
                .toList();
    }

    private Change complete(RuleKey key, Change change, Map<String, Change> edits) {
        RuleKey parent = key.parent().orElseThrow();
        if (catalog.isConfigured(parent)
                && (key.type() != RuleKey.Type.LIMIT || catalog.live(key) != null || isNamed(key, edits))) {
            if (key.type() == RuleKey.Type.LIMIT) {
                Engine.Address address = catalog.address(key);
                var unused = address.owner().changeable(address.setting());
            }
            return change;
        }
        boolean exists = exists(parent, now);
        if (!exists && key.type() != RuleKey.Type.TIMEOUT) {
            checkCreation(key, edits);
        }
        Change marked = change.asCreating();
        if (!exists || defines(parent, edits)) {
            return marked;
        }
        // An edit that outlived its rule or limit would apply to the next one of that name.
        return end(parent).map(end -> marked.until(end, Change.NONE)).orElse(marked);
    }

    /** Whether these edits would create the rule or limit if it did not exist. */
    private static boolean defines(RuleKey key, Map<String, Change> edits) {
        return sets(key.requiredKey(), edits)
                && switch (key.type()) {
                    case LIMIT -> isNamed(key, edits) || isStandalone(key, edits);
                    case RULE ->
                        Stream.of("limits", "priority", "timeout")
                                .anyMatch(setting -> sets(key.owner() + "." + setting, edits));
                    case TIMEOUT -> false;
                };
    }

    /**
     * When a rule or limit is extended, all of its settings are. A limit that lost its {@code per} would count all
     * callers together.
     */
    private Map<String, Change> extended(RuleKey key, @Nullable Instant to) {
        Map<String, Change> extended = Journal.byKey(Map.of());
        Instant from = exists(key, now) && !catalog.isConfigured(key) ? end(key).orElse(null) : null;
        if (from != null && (to == null || to.isAfter(from))) {
            for (Journal journal : List.of(stored, base)) {
                keysOf(key, journal.active()).stream()
                        .filter(changedKey -> journal.get(changedKey).expiries().anyMatch(from::equals))
                        .forEach(changedKey -> extended.put(
                                changedKey, journal.get(changedKey).at(now).extended(from, to)));
            }
        }
        return extended;
    }

    /** When a created rule or limit expires, if it does. */
    private Optional<Instant> end(RuleKey key) {
        return Stream.of(base, stored)
                .flatMap(journal -> journal.get(key.requiredKey()).expiries())
                .filter(time -> time.isAfter(now) && !exists(key, time))
                .min(Comparator.naturalOrder());
    }

    private boolean exists(RuleKey key, Instant time) {
        return Stream.of(base, stored)
                .map(journal -> journal.get(key.requiredKey()).at(time))
                .anyMatch(change -> change.value() != null && change.creates());
    }

    private static boolean sets(String key, Map<String, Change> edits) {
        return edits.getOrDefault(key, Change.NONE).value() != null;
    }

    /** Refuses an incomplete or unused creation, whose name is most likely misspelled. */
    private void checkCreation(RuleKey key, Map<String, Change> edits) {
        if (catalog.live(key) != null && !catalog.hasEntry(key) && !defines(key, edits)) {
            throw new IllegalArgumentException(key.owner() + " was created on this instance only. Send \"local\":true"
                    + " to change it, or all of its \"settings\" to create it for all instances.");
        }
        if (!sets(key.requiredKey(), edits) && !(key.type() == RuleKey.Type.LIMIT && isNamed(key, edits))) {
            throw new IllegalArgumentException(catalog.notFoundMessage(key) + " To create it, send " + key.requiredKey()
                    + " and its other settings together, in \"settings\".");
        }
        if (!sets(key.requiredKey(), edits)) {
            throw new IllegalArgumentException(key.owner() + ": rate is missing. Set it, for example to 100/s.");
        }
        if (key.type() == RuleKey.Type.LIMIT && !isNamed(key, edits) && !isStandalone(key, edits)) {
            throw new IllegalArgumentException(
                    catalog.notFoundMessage(key) + " It is not created, because nothing uses this name."
                            + " Name it in the limits of an HTTP rule, in the same \"settings\".");
        }
    }

    private static boolean isStandalone(RuleKey limit, Map<String, Change> edits) {
        String value =
                edits.getOrDefault(limit.owner() + ".standalone", Change.NONE).value();
        return value != null && Values.parse(boolean.class, value).equals(true);
    }

    private static boolean isNamed(RuleKey limit, Map<String, Change> edits) {
        return edits.entrySet().stream()
                .filter(edit -> RuleKey.parse(edit.getKey())
                        .filter(key ->
                                key.type() == RuleKey.Type.RULE && key.setting().equals("limits"))
                        .isPresent())
                .flatMap(edit -> Stream.ofNullable(edit.getValue().value()))
                .flatMap(names -> StringList.valueOf(names).all().stream())
                .anyMatch(name -> Names.same(name, limit.name()));
    }

    private void checkReset(RuleKey key, String changedKey, Map<String, Change> edits) {
        if (catalog.live(key) == null && !base.active().containsKey(changedKey)) {
            throw new IllegalArgumentException(catalog.notFoundMessage(key));
        }
        if (key.type() != RuleKey.Type.TIMEOUT
                && Names.same(changedKey, key.requiredKey())
                && !catalog.isConfigured(key)
                && catalog.live(key) != null
                && base.active().containsKey(changedKey)
                && stored.get(changedKey).at(now).value() == null
                && !keysOf(key, base.active()).stream().allMatch(edits::containsKey)) {
            throw new IllegalArgumentException(key.owner() + " needs its " + key.type().required
                    + ". To remove all of it, reset " + key.owner() + ".");
        }
    }
}
