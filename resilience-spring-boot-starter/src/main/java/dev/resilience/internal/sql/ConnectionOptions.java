package dev.resilience.internal.sql;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.settings.Schema;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What data sources and connection factories need from the engine and the settings. Those beans can be created before
 * the engine, so the values are filled in later, by {@link #start}.
 */
public final class ConnectionOptions {
    private static final Duration DEFAULT_COMMIT_WAIT =
            new Schema<>(DatabaseSettings.class).bind("", Map.of()).commitWait();

    private volatile boolean watchesAll;
    private volatile @Nullable OverloadControl overload;
    private volatile long commitWaitNanos = DEFAULT_COMMIT_WAIT.toNanos();

    public void start(Engine engine, DatabaseSettings settings) {
        commitWaitNanos = settings.commitWait().toNanos();
        overload = engine.overload();
        engine.watch(guard -> {
            if (guard.kind().is(Kind.TIMEOUT) || guard.kind().is(Kind.RETRY)) {
                watchesAll = true;
            }
        });
    }

    /**
     * Whether the application has a timeout or a retry. Connections that are borrowed outside them must then be watched
     * too, because they may be used inside one later.
     */
    public boolean watchesAll() {
        return watchesAll;
    }

    /** Whether overload control is in use, so that borrowers must pass their pool's gate. */
    public boolean usesGates() {
        OverloadControl control = overload;
        return control != null && control.inUse();
    }

    /** Available once {@link #usesGates} has returned true. */
    public OverloadControl overload() {
        return Objects.requireNonNull(overload);
    }

    public long commitWaitNanos() {
        return commitWaitNanos;
    }
}
