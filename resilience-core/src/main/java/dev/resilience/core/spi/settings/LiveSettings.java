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

/**
 * Settings that can change at run time: the values stated at start-up, with run-time changes on top. It is thread-safe.
 * Readers take no lock, and changes are applied one at a time.
 *
 * @param <S> the settings record
 */
public abstract class LiveSettings<S> {
    private static final String MODE = "mode";

    private final Listener events;
    private final String key;
    private final Schema<S> schema;
    private final ReentrantLock changeLock = new ReentrantLock();
    private volatile Layers layers;
    private volatile S settings;
    private volatile Mode mode;

    /**
     * Binds the stated values.
     *
     * @param events receives an event for each setting that changes
     * @throws SettingsException with every mistake in the values
     */
    protected LiveSettings(Listener events, String key, Schema<S> schema, Map<String, SettingValue> stated) {
        this.events = events;
        this.key = key;
        this.schema = schema;
        this.settings = schema.bind(key, stated);
        this.layers = Layers.EMPTY.with(Layer.ENTRY, canonical(stated));
        this.mode = modeIn(layers);
    }

    /**
     * For settings that may be incomplete, because their owner does not exist yet. They can be addressed and
     * validated, but {@link #settings()} must not be read.
     */
    @SuppressWarnings("NullAway.Init")
    protected LiveSettings(String key, Schema<S> schema, Map<String, SettingValue> stated) {
        this.events = event -> {};
        this.key = key;
        this.schema = schema;
        this.layers = Layers.EMPTY.with(Layer.ENTRY, canonical(stated));
        this.mode = Mode.OFF;
    }

    private Map<String, SettingValue> canonical(Map<String, SettingValue> typed) {
        Map<String, SettingValue> canonical = new LinkedHashMap<>();
        typed.forEach((name, value) -> canonical.put(schema.canonical(name), value));
        return canonical;
    }

    /** The prefix of the settings' keys, such as {@code rate-limits.search}. */
    public final String key() {
        return key;
    }

    /** The current settings. A change replaces the record, so read it again for each call. */
    public final S settings() {
        return settings;
    }

    /**
     * The setting {@code mode}. It is {@link Mode#ENFORCE} if there is no such setting, or if it has a value that only
     * this kind knows, such as a breaker's {@code open}.
     */
    public final Mode mode() {
        return mode;
    }

    /** Whether these settings have a {@code mode}. */
    protected final boolean hasMode() {
        return schema.defaults().containsKey(MODE);
    }

    private Mode modeIn(Layers all) {
        SettingValue stated = all.merge().getOrDefault(MODE, schema.defaults().get(MODE));
        return switch (stated == null ? "" : schema.clean(MODE, stated.text())) {
            case "shadow" -> Mode.SHADOW;
            case "off" -> Mode.OFF;
            default -> Mode.ENFORCE;
        };
    }

    /** The normalized text of the setting with this canonical key, or null if it has no value. */
    public final @Nullable String text(String name) {
        SettingValue value = effective().get(name);
        return value == null ? null : value.text();
    }

    /** The keys, types and defaults of these settings. */
    public final Schema<S> schema() {
        return schema;
    }

    /** The run-time changes in force, by canonical key. */
    public final Map<String, SettingValue> changes() {
        return layers.get(Layer.CHANGE);
    }

    /** Every setting that has a value, in normalized form, with its origin. */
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
     * Sets some run-time changes and removes others, atomically.
     *
     * @throws IllegalArgumentException if the result is invalid. The old settings then stay in force
     */
    public final void change(Map<String, SettingValue> set, Collection<String> reset) {
        changeLock.lock();
        try {
            Map<String, SettingValue> next = new LinkedHashMap<>(changes());
            reset.forEach(name -> next.remove(changeable(name)));
            set.forEach((name, value) -> next.put(changeable(name), value));
            replace(stated(), next);
        } finally {
            changeLock.unlock();
        }
    }

    /** Replaces the stated values and all run-time changes, atomically. It throws as {@link #change} does. */
    public final void replace(Map<String, SettingValue> nextStated, Map<String, SettingValue> nextChanges) {
        changeLock.lock();
        try {
            Map<String, SettingValue> before = effective();
            swap(nextStated, nextChanges);
            effective().forEach((name, value) -> {
                SettingValue old = before.remove(name);
                if (old == null || !old.text().equals(value.text())) {
                    publishChange(name + " is now " + value.text());
                }
            });
            before.keySet().forEach(name -> publishChange(name + " is now unset"));
        } finally {
            changeLock.unlock();
        }
    }

    /** Replaces the stated values, and keeps the run-time changes. It throws as {@link #change} does. */
    public final void restate(Map<String, SettingValue> next) {
        changeLock.lock();
        try {
            swap(next, changes());
        } finally {
            changeLock.unlock();
        }
    }

    /** The values from the configuration, annotations or code, without run-time changes, by canonical key. */
    public final Map<String, SettingValue> stated() {
        return layers.get(Layer.ENTRY);
    }

    /**
     * Returns the settings that these two layers would give, or throws as {@link #change} would. It changes nothing.
     */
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

    /**
     * Validates changes that someone is requesting now, which includes {@link #checkRequest}. Changes that are already
     * stored, or come from other instances, only need to pass {@link #validate}.
     */
    public final void validateRequest(Map<String, SettingValue> nextChanges) {
        checkRequest(validate(stated(), nextChanges));
    }

    private void swap(Map<String, SettingValue> nextStated, Map<String, SettingValue> nextChanges) {
        S changed = validate(nextStated, nextChanges);
        apply(changed);
        settings = changed;
        layers = layers.with(Layer.ENTRY, canonical(nextStated)).with(Layer.CHANGE, nextChanges);
        mode = modeIn(layers);
    }

    private void publishChange(String detail) {
        events.on(new Event(Event.Type.SETTING_CHANGED, key, detail, null));
    }

    /**
     * The canonical key of a setting that can change at run time.
     *
     * @throws IllegalArgumentException if there is no such setting, or it is fixed
     */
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

    /** The maximum lifetime of run-time changes, or null for no limit. With a limit, all changes expire together. */
    public @Nullable Duration longestChange() {
        return null;
    }

    /** Throws {@link IllegalArgumentException} for settings that are valid but cannot work here. It changes nothing. */
    protected void check(S next) {}

    /** Throws {@link IllegalArgumentException} for valid settings that the requester cannot have intended. */
    protected void checkRequest(S next) {}

    /** Applies validated settings just before they become {@link #settings()}. It must not throw. */
    protected void apply(S next) {}
}
