package dev.resilience.internal.failures;

import io.r2dbc.spi.R2dbcException;
import org.jspecify.annotations.Nullable;

/** Reads R2DBC's exceptions for code that must also load without R2DBC. */
final class R2dbcExceptions {
    private R2dbcExceptions() {}

    static @Nullable String sqlState(Throwable error) {
        return error instanceof R2dbcException failure ? failure.getSqlState() : null;
    }
}
