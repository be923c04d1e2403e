package dev.resilience.core.internal.breaker;

import dev.resilience.core.DirectBreaker;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Permit;
import org.jspecify.annotations.Nullable;

/** Receives the outcome of a call that a circuit let through, from a driver or from the caller itself. */
interface CircuitPermit extends Permit, DirectBreaker.Attempt {
    /** For calls that the breaker does not count. */
    CircuitPermit NONE = (outcome, nanos, cause) -> {};

    void record(Outcome outcome, long nanos, @Nullable Throwable cause);

    @Override
    default Decision release(Call call) {
        CallState ended = CallState.of(call);
        record(ended.outcomeForBreaker(), ended.stopwatchNanos(), call.cause());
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
