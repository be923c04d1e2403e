package dev.resilience.internal.sql;

import dev.resilience.core.spi.Call;
import dev.resilience.internal.failures.DataErrors;
import org.jspecify.annotations.Nullable;

/**
 * Tells the breakers around a call that its database failed, because the application may hide that in its own
 * exception.
 */
public final class DatabaseFailures {
    private DatabaseFailures() {}

    public static void report(@Nullable Call call, Throwable error) {
        if (call != null && call.isUnderBreaker() && !DataErrors.isBadRequest(error)) {
            call.noteRemoteFailure();
        }
    }
}
