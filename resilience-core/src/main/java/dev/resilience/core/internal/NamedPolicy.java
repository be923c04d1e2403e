package dev.resilience.core.internal;

import dev.resilience.core.Event;
import dev.resilience.core.Kind;
import dev.resilience.core.RefusedException;
import dev.resilience.core.settings.GuardSettings;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.Stated;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One name's shared state, of one kind: its settings, its counts, and its policies for each site that uses it. */
public abstract class NamedPolicy<S extends GuardSettings> extends Tunable<S> {
    private final Kind kind;
    private final String name;
    private final Map<String, LongAdder> counts = new LinkedHashMap<>();
    private volatile Policy.@Nullable Placed drill;

    protected NamedPolicy(Engine engine, Kind kind, String name, Schema<S> schema, Map<String, Stated> stated) {
        super(engine, kind.key() + "." + name, schema, stated);
        this.kind = kind;
        this.name = name;
    }

    public final Kind kind() {
        return kind;
    }

    public final String name() {
        return name;
    }

    /** Calls so far, by outcome. */
    public final Map<String, LongAdder> counts() {
        return Collections.unmodifiableMap(counts);
    }

    /** The live state, for people. Numbers and booleans are also gauges, so their keys never change. */
    public Map<String, Object> state() {
        return Map.of();
    }

    /**
     * The policies that apply this guard to a site.
     *
     * @param own the settings as that site sees them; only those that belong to the method are read
     * @throws IllegalArgumentException if they cannot work there
     */
    public abstract List<Policy.Placed> bind(S own, Site site);

    /** What {@link #bind} gives, and this guard's fault drill if it has one. */
    public final List<Policy.Placed> policies(S own, Site site) {
        return Stream.concat(bind(own, site).stream(), Stream.ofNullable(drill)).toList();
    }

    /** Puts a policy innermost in the plans that are built from now on. */
    public final void setDrill(Policy policy) {
        drill = new Policy.Placed(Policy.Placed.INNERMOST, policy);
    }

    /** Declares an outcome, during construction. */
    protected final LongAdder counter(String outcome) {
        return counts.computeIfAbsent(outcome, absent -> new LongAdder());
    }

    protected final Decision refuse(LongAdder counter, RefusedException refusal) {
        counter.increment();
        engine.publish(Event.Type.REFUSED, key(), "refused", refusal);
        return new Decision.Refusal(refusal);
    }
}
