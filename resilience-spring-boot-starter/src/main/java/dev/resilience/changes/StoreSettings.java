package dev.resilience.changes;

import dev.resilience.core.settings.Checks;
import dev.resilience.core.settings.Setting;
import org.jspecify.annotations.Nullable;

/**
 * Where run-time changes are kept.
 *
 * @param type memory, file or redis
 * @param path the file of the file store
 */
public record StoreSettings(
        @Setting("memory") Type type, @Nullable String path) {
    public enum Type {
        MEMORY,
        FILE,
        REDIS
    }

    public StoreSettings {
        new Checks()
                .that(type != Type.FILE || path != null, "path is missing. State it, such as data/changes.yml.")
                .done();
    }
}
