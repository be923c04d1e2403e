package dev.resilience.internal.methods;

import dev.resilience.core.spi.settings.Layers;
import dev.resilience.core.spi.settings.Layers.Layer;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.internal.settings.SettingsTree;
import java.util.Map;

/**
 * Merges what annotations, clients and the configuration state for a guard. Guarded by {@link GuardCompiler}'s lock.
 */
record StatedSettings(SettingsTree tree, GuardUsages usages) {
    /** The settings that all users of a name share. */
    Map<String, SettingValue> ofGuard(SettingsTree.Id id) {
        return layers(id).with(Layer.ANNOTATIONS, usages.get(id).shared()).merge();
    }

    /**
     * The settings of one method's guard. {@code shared} holds those from the annotations of all methods with that
     * name.
     */
    Map<String, SettingValue> ofMethod(Declaration own, Map<String, SettingValue> shared) {
        return layers(own.id())
                .with(Layer.ANNOTATIONS, shared)
                .with(Layer.METHOD, own.attributes())
                .merge();
    }

    /** All layers of settings for a name, except the annotations. */
    private Layers layers(SettingsTree.Id id) {
        return tree.layers(id).with(Layer.RULE, usages.statedByClients(id));
    }
}
