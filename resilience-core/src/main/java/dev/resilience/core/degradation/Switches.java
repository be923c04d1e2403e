package dev.resilience.core.degradation;

import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.Tunable;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.Stated;
import java.util.Map;

/** The level switch and read-only mode. */
public final class Switches extends Tunable<DegradationSettings> {
    public static final String KEY = "degradation";

    public Switches(Engine engine, Map<String, Stated> stated) {
        super(engine, KEY, new Schema<>(DegradationSettings.class), stated);
    }
}
