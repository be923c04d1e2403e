package dev.resilience.core.spi;

import dev.resilience.core.Event;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.settings.Mode;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/** Applies a mode to a refusal: {@code enforce} refuses the call, and {@code shadow} only counts it. Thread-safe. */
public final class Enforcer {
    private final Engine engine;
    private final String source;
    private final Supplier<Mode> mode;
    private final LongAdder shadowed;

    /** Creates an enforcer that reads the mode at each decision. Its events name {@code source} as their source. */
    public Enforcer(Engine engine, String source, Supplier<Mode> mode) {
        this(engine, source, mode, new LongAdder());
    }

    private Enforcer(Engine engine, String source, Supplier<Mode> mode, LongAdder shadowed) {
        this.engine = engine;
        this.source = source;
        this.mode = mode;
        this.shadowed = shadowed;
    }

    /** An enforcer that shares this one's counts, and refuses only while both modes are {@code enforce}. */
    public Enforcer and(Supplier<Mode> other) {
        return new Enforcer(engine, source, () -> isEnforcing() ? other.get() : mode.get(), shadowed);
    }

    /** Whether calls may be refused or delayed. */
    public boolean isEnforcing() {
        return mode.get() == Mode.ENFORCE;
    }

    /** The calls that would have been refused. */
    public LongAdder shadowed() {
        return shadowed;
    }

    /** Counts a call as refused or as shadowed, and returns whether it is refused. */
    public boolean refuses(LongAdder refused) {
        boolean enforcing = isEnforcing();
        (enforcing ? refused : shadowed).increment();
        return enforcing;
    }

    /** As {@link #refuses}, for a policy. A refusal is also published. */
    public Decision refuse(LongAdder refused, RefusedException refusal) {
        if (!refuses(refused)) {
            return Decision.PASS;
        }
        publish(refusal);
        return new Decision.Refusal(refusal);
    }

    /** Tells the listeners of a refusal. Call it on the refused call's own thread, since a listener may be slow. */
    public void publish(RefusedException refusal) {
        engine.publish(Event.Type.REFUSED, source, "refused", refusal);
    }
}
