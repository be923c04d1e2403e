package dev.resilience.core.spi;

import dev.resilience.core.RefusedException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a policy asks of the driver, on the way in or on the way out. */
public sealed interface Decision permits Permit, Decision.Done, Decision.Refusal, Decision.Wait, Decision.Instead {
    /** Go back out, with the result that the call now holds. */
    Decision DONE = new Done();

    /** Go on in; the policy need not hear the outcome. */
    Permit PASS = call -> DONE;

    record Done() implements Decision {}

    /** A refusal travels as a value, because throwing would cost more than all else that a guard does. */
    record Refusal(RefusedException exception) implements Decision {}

    /**
     * Wait for the signal, at most for this long. The driver then calls exactly one of the suppliers: {@code resume}
     * after the signal or the time, {@code giveUp} if the caller was interrupted or has cancelled.
     */
    record Wait(
            long nanos, CompletableFuture<@Nullable Void> signal, Supplier<Decision> resume, Supplier<Decision> giveUp)
            implements Decision {
        public Wait(long nanos, Supplier<Decision> resume, Supplier<Decision> giveUp) {
            this(nanos, new CompletableFuture<>(), resume, giveUp);
        }
    }

    /** Run this in place of the call, and go back out with its result. */
    record Instead(Work work) implements Decision {}
}
