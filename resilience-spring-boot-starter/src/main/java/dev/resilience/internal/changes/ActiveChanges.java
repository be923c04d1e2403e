package dev.resilience.internal.changes;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.Layers;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/**
 * The values that journals give at one time. A change that cannot be resolved is left out, and passed to {@code skip}
 * with the cause.
 *
 * @param journals the stored one, and after it any local one, both {@linkplain ListEntries#fold folded}
 */
record ActiveChanges(KeyResolver resolver, List<Journal> journals, Instant time, BiConsumer<String, String> skip) {

    /** The changes to what the {@link RuleCatalog} manages, by key. A later one overrides an earlier one. */
    Map<String, Change> managed() {
        Map<String, Change> changes = new LinkedHashMap<>();
        for (Journal journal : journals) {
            forEachValue(journal, (key, change) -> {
                if (resolver.catalog().managed(key).isPresent()) {
                    var unused = resolver.address(key);
                    changes.remove(key);
                    changes.put(key, change);
                }
            });
        }
        return changes;
    }

    /** All other changes, by owner and setting. */
    Map<LiveSettings<?>, Map<String, SettingValue>> byOwner() {
        Map<LiveSettings<?>, Layers> layers = new LinkedHashMap<>();
        for (int i = 0; i < journals.size(); i++) {
            Layers.Layer layer = i == 0 ? Layers.Layer.CHANGE : Layers.Layer.LOCAL_CHANGE;
            byOwner(journals.get(i))
                    .forEach((owner, values) -> layers.put(
                            owner, layers.getOrDefault(owner, Layers.EMPTY).with(layer, values)));
        }
        Map<LiveSettings<?>, Map<String, SettingValue>> byOwner = new LinkedHashMap<>();
        layers.forEach((owner, own) -> byOwner.put(owner, own.merge()));
        return byOwner;
    }

    private Map<LiveSettings<?>, Map<String, SettingValue>> byOwner(Journal journal) {
        Map<LiveSettings<?>, Map<String, SettingValue>> byOwner = new LinkedHashMap<>();
        forEachValue(journal, (key, change) -> {
            if (resolver.catalog().managed(key).isEmpty() && !isRedundant(key, change)) {
                Engine.Address address = resolver.address(key);
                Map<String, SettingValue> values =
                        byOwner.computeIfAbsent(address.owner(), absent -> new LinkedHashMap<>());
                // A document may have a tier in both plain and full-width letters. The plain one sorts first.
                if (values.putIfAbsent(address.setting(), change.toSettingValue()) != null) {
                    skip.accept(key, "the change to " + KeyResolver.key(address) + " applies instead.");
                }
            }
        });
        return byOwner;
    }

    private void forEachValue(Journal journal, BiConsumer<String, Change> action) {
        journal.active().forEach((key, stack) -> {
            Change change = stack.at(time);
            try {
                if (change.value() != null) {
                    action.accept(key, change);
                }
            } catch (IllegalArgumentException unknown) {
                skip.accept(key, String.valueOf(unknown.getMessage()));
            }
        });
    }

    /**
     * A later release may define a limit that changes had created. Its fixed settings can then no longer be changed,
     * which is no mistake if they already have the same values.
     */
    private boolean isRedundant(String key, Change change) {
        if (!change.creates()) {
            return false;
        }
        Engine.Address address = resolver.catalog().engine.address(key);
        Schema<?> schema = address.owner().schema();
        Schema.Key setting = schema.key(address.setting());
        return setting.name().equals("standalone")
                || (setting.fixed()
                        && schema.clean(setting.name(), String.valueOf(change.value()))
                                .equals(address.owner().text(setting.name())));
    }
}
