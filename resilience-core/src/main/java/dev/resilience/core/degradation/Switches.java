package dev.resilience.core.degradation;

import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.Tunable;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.Stated;
import java.util.Map;

/** What all features share: the level switch and read-only mode, the memory for stale values, and one tracker. */
public final class Switches extends Tunable<DegradationSettings> {
    public static final String KEY = "degradation";

    private final StaleBudget staleBudget = new StaleBudget();
    private final DegradationTracker tracker = new DegradationTracker();

    public Switches(Engine engine, Map<String, Stated> stated) {
        super(engine, KEY, new Schema<>(DegradationSettings.class), stated);
    }

    StaleBudget staleBudget() {
        return staleBudget;
    }

    public DegradationTracker tracker() {
        return tracker;
    }
}
