package dev.resilience.core.internal.degradation;

import dev.resilience.core.Listener;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Schema;
import java.util.Map;

/** What all features share: the level switch, read-only mode, and the memory for stale values. */
public final class DegradationSwitches extends LiveSettings<DegradationSettings> {
    private final StaleBudget staleBudget = new StaleBudget();

    public DegradationSwitches(Listener events) {
        super(events, "degradation", new Schema<>(DegradationSettings.class), Map.of());
    }

    StaleBudget staleBudget() {
        return staleBudget;
    }
}
