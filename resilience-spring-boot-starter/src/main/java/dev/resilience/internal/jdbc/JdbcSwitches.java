package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.internal.sql.DatabaseSettings;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What all data sources share. They can be created before the engine and the settings are. */
final class JdbcSwitches {
    private volatile boolean wrapsAll;
    private volatile @Nullable OverloadControl overload;
    private volatile long commitWaitNanos =
            new Schema<>(DatabaseSettings.class).bind("", Map.of()).commitWait().toNanos();

    void start(OverloadControl control, DatabaseSettings settings) {
        commitWaitNanos = settings.commitWait().toNanos();
        overload = control;
    }

    /** Also wraps connections that are borrowed outside any timeout or retry, as they may be used inside one later. */
    void wrapAll() {
        wrapsAll = true;
    }

    boolean wrapsAll() {
        return wrapsAll;
    }

    boolean usesGates() {
        OverloadControl control = overload;
        return control != null && control.inUse();
    }

    OverloadControl overload() {
        return Objects.requireNonNull(overload);
    }

    long commitWaitNanos() {
        return commitWaitNanos;
    }
}
