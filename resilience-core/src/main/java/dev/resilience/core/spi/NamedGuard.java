package dev.resilience.core.spi;

import dev.resilience.core.Kind;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.settings.GuardSettings;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.SettingsException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One guard, such as the rate limit "search": its settings, its counts, and the state that all its call sites share.
 *
 * <p>If its settings have a {@code mode}, a subclass does not need to check it. In {@code off} mode its policies are
 * skipped, and in {@code shadow} mode {@link #refuse} only counts. Calls use a guard from many threads at once.
 */
public abstract class NamedGuard<S extends GuardSettings> extends LiveSettings<S> {
    /**
     * A guard as it applies to one call site.
     *
     * @param settings the settings as that site sees them
     * @param fallback the choice of a fallback, if the settings name one that the policies do not apply themselves
     * @param failWhen the test for a failed result, if the settings have one
     */
    public record Binding(
            NamedGuard<?> guard,
            GuardSettings settings,
            List<Policy.Placed> policies,
            @Nullable Function<Call, @Nullable Work> fallback,
            @Nullable Predicate<@Nullable Object> failWhen) {}

    /** The engine that this guard belongs to. */
    protected final Engine engine;
    /** Applies this guard's mode to refusals. */
    protected final Enforcer enforcer;

    private final GuardKind kind;
    private final String name;
    private final Map<String, LongAdder> counts = new LinkedHashMap<>();
    private final List<Policy.Placed> companions = new CopyOnWriteArrayList<>();

    /** Most sites use the values that the guard was defined with, and share this record. */
    private final S initialSettings;

    private final Map<String, SettingValue> initialValues;

    /** Creates the guard, and throws {@link SettingsException} if its settings are invalid. */
    @SuppressWarnings({"unchecked", "this-escape"}) // GuardKind's constructor ties the schema's type to this one.
    protected NamedGuard(GuardKind.Definition definition) {
        super(
                definition.engine()::publish,
                definition.kind().key() + "." + definition.name(),
                (Schema<S>) definition.kind().schema(),
                definition.stated());
        engine = definition.engine();
        kind = definition.kind();
        name = definition.name();
        initialSettings = settings();
        initialValues = stated();
        enforcer = new Enforcer(engine, key(), this::mode);
        if (hasMode()) {
            counts.put("shadowed", enforcer.shadowed());
        }
    }

    /** This guard's kind. */
    public final GuardKind kind() {
        return kind;
    }

    /** This guard's name, as it was defined. */
    public final String name() {
        return name;
    }

    /** Calls so far, by outcome. */
    public final Map<String, LongAdder> counts() {
        return Collections.unmodifiableMap(counts);
    }

    /**
     * The current state, for the actuator. Numbers and booleans also become gauges, so their keys must never change.
     */
    public Map<String, Object> state() {
        return Map.of();
    }

    /** Applies the guard to a site that has no settings of its own. */
    public final Binding bind(CallSite site) {
        return bind(settings(), site);
    }

    /**
     * Applies the guard to a site.
     *
     * @param stated the settings as that site sees them
     * @throws IllegalArgumentException if they cannot work there
     */
    public final Binding bind(Map<String, SettingValue> stated, CallSite site) {
        return bind(stated.equals(initialValues) ? initialSettings : schema().bind(key(), stated), site);
    }

    private Binding bind(S own, CallSite site) {
        List<Policy.Placed> policies = policies(own, site).stream()
                .map(each -> actsWhenOff() ? each : new Policy.Placed(each.order(), each.policy(), this))
                .toList();
        String fallback = kind.is(Kind.FEATURE) ? null : own.fallback();
        String failWhen = own.failWhen();
        return new Binding(
                this,
                own,
                policies,
                fallback == null ? null : site.fallback(fallback),
                failWhen == null ? null : site.failWhen(failWhen));
    }

    /** Adds a policy, such as a fault drill, to each plan that is assembled with this guard from now on. */
    public final void addCompanion(Policy.Placed policy) {
        companions.add(policy);
    }

    /** The policies that {@link #addCompanion} has added. */
    public final List<Policy.Placed> companions() {
        return List.copyOf(companions);
    }

    /**
     * Compiles the policies for one site. This runs once, so the policies should have nothing left to look up.
     *
     * @param own the settings as that site sees them. Read those that can change from {@link #settings()} in each call
     * @throws IllegalArgumentException if they cannot work there
     */
    protected abstract List<Policy.Placed> policies(S own, CallSite site);

    /** Whether the policies still run while the mode is {@code off}. */
    protected boolean actsWhenOff() {
        return false;
    }

    /** Declares the counter of an outcome, which becomes a meter. Call it only during construction. */
    protected final LongAdder counter(String outcome) {
        return counts.computeIfAbsent(outcome, absent -> new LongAdder());
    }

    /** Counts and publishes the refusal, or in shadow mode lets the call pass. */
    protected final Decision refuse(LongAdder counter, RefusedException refusal) {
        return enforcer.refuse(counter, refusal);
    }
}
