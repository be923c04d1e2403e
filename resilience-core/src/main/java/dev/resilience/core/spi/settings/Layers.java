package dev.resilience.core.spi.settings;

import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The values that several sources give for one set of settings. This is the only place that decides which source takes
 * precedence. It is immutable.
 */
public final class Layers {
    /** The sources, from the lowest precedence to the highest. */
    public enum Layer {
        /** The default in the settings record. */
        BUILT_IN,
        /** {@code resilience.defaults.<kind>}. */
        DEFAULTS,
        /** What an HTTP rule sets for a guard that it uses, such as its timeout. */
        RULE,
        /** The annotations of all methods that use the name. */
        ANNOTATIONS,
        /** The annotation of one method. */
        METHOD,
        /** The entry in the application's settings, or its definition in code. */
        ENTRY,
        /** A run-time change. */
        CHANGE,
        /** A run-time change for this instance only. */
        LOCAL_CHANGE
    }

    /** No values in any layer. */
    public static final Layers EMPTY = new Layers(new EnumMap<>(Layer.class));

    private final EnumMap<Layer, Map<String, SettingValue>> layers;

    private Layers(EnumMap<Layer, Map<String, SettingValue>> layers) {
        this.layers = layers;
    }

    /** A copy in which the layer holds these values, by canonical key, and no others. */
    public Layers with(Layer layer, Map<String, SettingValue> values) {
        if (values.isEmpty() && !layers.containsKey(layer)) {
            return this;
        }
        EnumMap<Layer, Map<String, SettingValue>> next = new EnumMap<>(layers);
        next.put(layer, Collections.unmodifiableMap(new LinkedHashMap<>(values)));
        return new Layers(next);
    }

    /** The values of one layer, as an unmodifiable map. */
    Map<String, SettingValue> get(Layer layer) {
        return layers.getOrDefault(layer, Map.of());
    }

    /** For each key, the value from the highest layer that has one. The result is a new, modifiable map. */
    public Map<String, SettingValue> merge() {
        Map<String, SettingValue> merged = new LinkedHashMap<>();
        layers.values().forEach(merged::putAll);
        return merged;
    }
}
