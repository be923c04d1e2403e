package dev.resilience.core.internal;

import dev.resilience.core.Event;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.Stated;
import dev.resilience.core.settings.Text;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Something with settings: those stated at start-up, and run-time changes over them. */
public abstract class Tunable<S> {
    protected final Engine engine;
    private final String key;
    private final Schema<S> schema;
    private volatile Map<String, Stated> stated;
    private final ReentrantLock changing = new ReentrantLock();
    private volatile Map<String, Stated> changes = Map.of();
    private volatile S settings;

    /** Throws {@code SettingsException} with every mistake. */
    protected Tunable(Engine engine, String key, Schema<S> schema, Map<String, Stated> stated) {
        this.engine = engine;
        this.key = key;
        this.schema = schema;
        this.settings = schema.bind(key, stated);
        this.stated = canonical(stated);
    }

    private Map<String, Stated> canonical(Map<String, Stated> typed) {
        Map<String, Stated> canonical = new LinkedHashMap<>();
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

    public final Schema<S> schema() {
        return schema;
    }

    /** The run-time changes in force, by canonical key. */
    public final Map<String, Stated> changes() {
        return changes;
    }

    /** Every setting that has a value, in its clean form, with where it came from. */
    public final Map<String, Stated> effective() {
        return effective(changes);
    }

    /** What {@link #effective()} would be with these run-time changes in place of those in force. */
    public final Map<String, Stated> effective(Map<String, Stated> changes) {
        Map<String, Stated> all = new LinkedHashMap<>();
        schema.keys().stream()
                .filter(each -> !each.byDefault().isEmpty())
                .forEach(each -> all.put(each.name(), new Stated(each.byDefault(), "built-in default")));
        all.putAll(stated);
        all.putAll(changes);
        all.replaceAll((name, value) -> new Stated(schema.clean(name, value.text()), value.origin()));
        return all;
    }

    /**
     * Makes some changes and drops others, all or nothing.
     *
     * @throws IllegalArgumentException with the cause; the old settings then hold
     */
    public final void change(Map<String, Stated> set, Collection<String> reset) {
        changing.lock();
        try {
            Map<String, Stated> next = new LinkedHashMap<>(changes);
            reset.forEach(name -> next.remove(changeable(name)));
            set.forEach((name, value) -> next.put(changeable(name), value));
            Map<String, Stated> before = effective();
            swap(stated, next);
            effective().forEach((name, value) -> {
                Stated old = before.remove(name);
                if (old == null || !old.text().equals(value.text())) {
                    engine.publish(Event.Type.SETTING_CHANGED, key, name + " is now " + value.text(), null);
                }
            });
            before.keySet()
                    .forEach(name -> engine.publish(Event.Type.SETTING_CHANGED, key, name + " is now unset", null));
        } finally {
            changing.unlock();
        }
    }

    /** Replaces what is stated beneath the run-time changes. */
    public final void restate(Map<String, Stated> next) {
        changing.lock();
        try {
            swap(next, changes);
        } finally {
            changing.unlock();
        }
    }

    /** What is stated beneath the run-time changes, by canonical key. */
    public final Map<String, Stated> stated() {
        return Collections.unmodifiableMap(stated);
    }

    /** The settings that these two layers would give. It changes nothing, and throws what a change would throw. */
    public final S validate(Map<String, Stated> nextStated, Map<String, Stated> nextChanges) {
        Map<String, Stated> all = new LinkedHashMap<>(nextStated);
        all.putAll(nextChanges);
        S next = schema.bind(key, all);
        check(next);
        return next;
    }

    /** Throws unless someone may now ask for these changes. Stored ones, and those of other instances, are not asked. */
    public final void vet(Map<String, Stated> nextChanges) {
        checkRequest(validate(stated, nextChanges));
    }

    private void swap(Map<String, Stated> nextStated, Map<String, Stated> nextChanges) {
        S changed = validate(nextStated, nextChanges);
        apply(changed);
        settings = changed;
        stated = canonical(nextStated);
        changes = Collections.unmodifiableMap(nextChanges);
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
