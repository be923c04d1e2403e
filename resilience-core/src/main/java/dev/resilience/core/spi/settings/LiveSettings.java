package dev.resilience.core.spi.settings;

import dev.resilience.core.Event;
import dev.resilience.core.Listener;
import dev.resilience.core.spi.settings.Layers.Layer;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Something with settings: those stated at start-up, and run-time changes over them. */
public abstract class LiveSettings<S> {
    private static final String MODE = "mode";

    private final Listener events;
    private final String key;
    private final Schema<S> schema;
    private final ReentrantLock changing = new ReentrantLock();
    private volatile Layers layers;
    private volatile S settings;
    private volatile Mode mode;

    /** Throws {@code SettingsException} with every mistake. */
    protected LiveSettings(Listener events, String key, Schema<S> schema, Map<String, SettingValue> stated) {
        this.events = events;
        this.key = key;
        this.schema = schema;
        this.settings = schema.bind(key, stated);
        this.layers = Layers.EMPTY.with(Layer.ENTRY, canonical(stated));
        this.mode = modeIn(layers);
    }

    private Map<String, SettingValue> canonical(Map<String, SettingValue> typed) {
        Map<String, SettingValue> canonical = new LinkedHashMap<>();
        typed.forEach((name, value) -> canonical.put(schema.canonical(name), value));
        return canonical;
    }

    /** What the keys of its settings start with, such as {@code rate-limits.search}. */
    public final String key() {
        return key;
    }

    public final S settings() {
        return settings;
    }

    /** The setting {@code mode}. With none, or with a value of the owner's own such as a breaker's "open", it enforces. */
    public final Mode mode() {
        return mode;
    }

    protected final boolean hasMode() {
        return schema.defaults().containsKey(MODE);
    }

    private Mode modeIn(Layers all) {
        SettingValue stated =
                all.with(Layer.BUILT_IN, schema.defaults()).merge().get(MODE);
        return switch (stated == null ? "" : schema.clean(MODE, stated.text())) {
            case "shadow" -> Mode.SHADOW;
            case "off" -> Mode.OFF;
            default -> Mode.ENFORCE;
        };
    }

    /** The clean form of one setting, or null if it has no value. */
    public final @Nullable String text(String name) {
        SettingValue value = effective().get(name);
        return value == null ? null : value.text();
    }

    public final Schema<S> schema() {
        return schema;
    }

    /** The run-time changes in force, by canonical key. */
    public final Map<String, SettingValue> changes() {
        return layers.get(Layer.CHANGE);
    }

    /** Every setting that has a value, in its clean form, with where it came from. */
    public final Map<String, SettingValue> effective() {
        return effective(changes());
    }

    /** What {@link #effective()} would be with these run-time changes in place of those in force. */
    public final Map<String, SettingValue> effective(Map<String, SettingValue> changes) {
        Map<String, SettingValue> all = layers.with(Layer.BUILT_IN, schema.defaults())
                .with(Layer.CHANGE, changes)
                .merge();
        all.replaceAll((name, value) -> new SettingValue(schema.clean(name, value.text()), value.origin()));
        return all;
    }

    /**
     * Makes some changes and drops others, all or nothing.
     *
     * @throws IllegalArgumentException with the cause; the old settings then hold
     */
    public final void change(Map<String, SettingValue> set, Collection<String> reset) {
        changing.lock();
        try {
            Map<String, SettingValue> next = new LinkedHashMap<>(changes());
            reset.forEach(name -> next.remove(changeable(name)));
            set.forEach((name, value) -> next.put(changeable(name), value));
            Map<String, SettingValue> before = effective();
            swap(stated(), next);
            effective().forEach((name, value) -> {
                SettingValue old = before.remove(name);
                if (old == null || !old.text().equals(value.text())) {
                    announce(name + " is now " + value.text());
                }
            });
            before.keySet().forEach(name -> announce(name + " is now unset"));
        } finally {
            changing.unlock();
        }
    }

    /** Replaces what is stated beneath the run-time changes. */
    public final void restate(Map<String, SettingValue> next) {
        changing.lock();
        try {
            swap(next, changes());
        } finally {
            changing.unlock();
        }
    }

    /** What is stated beneath the run-time changes, by canonical key. */
    public final Map<String, SettingValue> stated() {
        return layers.get(Layer.ENTRY);
    }

    /** The settings that these two layers would give. It changes nothing, and throws what a change would throw. */
    public final S validate(Map<String, SettingValue> nextStated, Map<String, SettingValue> nextChanges) {
        S next = schema.bind(
                key,
                Layers.EMPTY
                        .with(Layer.ENTRY, nextStated)
                        .with(Layer.CHANGE, nextChanges)
                        .merge());
        check(next);
        return next;
    }

    /** Throws unless someone may now ask for these changes. Stored ones, and those of other instances, are not asked. */
    public final void vet(Map<String, SettingValue> nextChanges) {
        checkRequest(validate(stated(), nextChanges));
    }

    private void swap(Map<String, SettingValue> nextStated, Map<String, SettingValue> nextChanges) {
        S changed = validate(nextStated, nextChanges);
        apply(changed);
        settings = changed;
        layers = layers.with(Layer.ENTRY, canonical(nextStated)).with(Layer.CHANGE, nextChanges);
        mode = modeIn(layers);
    }

    private void announce(String detail) {
        events.on(new Event(Event.Type.SETTING_CHANGED, key, detail, null));
    }

    /** The canonical key of a setting that may change at run time. */
    public final String changeable(String name) {
        try {
            if (schema.key(name).fixed()) {
                throw new IllegalArgumentException("this cannot be changed at run time.");
            }
            return schema.canonical(name);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    (name.isEmpty() ? key : key + "." + Text.excerpt(name)) + ": " + e.getMessage(), e);
        }
    }

    /** The longest that run-time changes may last, if they must expire. They then all end together. */
    public @Nullable Duration longestChange() {
        return null;
    }

    /** Refuses, by throwing, settings that are valid in themselves but cannot work here. It changes nothing. */
    protected void check(S next) {}

    /** Refuses, by throwing, valid settings that whoever asks for them cannot have meant. */
    protected void checkRequest(S next) {}

    /** Takes on checked settings just before they become {@link #settings()}. It is too late to refuse them. */
    protected void apply(S next) {}
}
