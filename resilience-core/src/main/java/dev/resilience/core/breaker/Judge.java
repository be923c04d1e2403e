package dev.resilience.core.breaker;

import dev.resilience.core.DirectBreaker;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Decision;
import dev.resilience.core.internal.Outcome;
import dev.resilience.core.internal.Permit;
import org.jspecify.annotations.Nullable;

/** Hears how a call that a circuit let through has ended, from a driver or from the caller itself. */
interface Judge extends Permit, DirectBreaker.Attempt {
    /** For calls that the breaker does not count. */
    Judge NONE = (outcome, nanos, cause) -> {};

    void record(Outcome outcome, long nanos, @Nullable Throwable cause);

    @Override
    default Decision release(Call call) {
        record(call.outcomeForBreaker(), call.stopwatchNanos(), call.cause());
        return Decision.DONE;
    }

    @Override
    default void succeeded() {
        record(Outcome.SUCCESS, 0, null);
    }

    @Override
    default void failed(Throwable cause) {
        record(Outcome.FAILURE, 0, cause);
    }

    @Override
    default void abandoned() {
        record(Outcome.CANCELLED, 0, null);
    }
}
