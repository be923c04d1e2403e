package dev.resilience.core.spi;

import dev.resilience.core.RefusedException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a policy tells the driver to do next, when the policy is acquired or when its permit is released. */
public sealed interface Decision permits Permit, Decision.Done, Decision.Refusal, Decision.Wait, Decision.Instead {
    /**
     * Passes the call's result to the next outer policy. From {@code acquire} it skips the work, unlike {@link #PASS}.
     */
    Decision DONE = new Done();

    /** Lets the call proceed. It is the permit of a policy that does not need the outcome. */
    Permit PASS = call -> DONE;

    /** The type of {@link #DONE}. Drivers compare by identity, so do not create another instance. */
    record Done() implements Decision {}

    /** Refuses the call. The exception is returned, because throwing it would cost more than the rest of the guard. */
    record Refusal(RefusedException exception) implements Decision {}

    /**
     * Waits for the signal, for at most {@code nanos}. The driver then calls exactly one of the suppliers: {@code
     * resume} after the signal or the time, or {@code giveUp} if the caller was interrupted or has cancelled.
     */
    record Wait(
            long nanos, CompletableFuture<@Nullable Void> signal, Supplier<Decision> resume, Supplier<Decision> giveUp)
            implements Decision {
        /** Waits for the whole time, with no signal to end it early. */
        public Wait(long nanos, Supplier<Decision> resume, Supplier<Decision> giveUp) {
            this(nanos, new CompletableFuture<>(), resume, giveUp);
        }
    }

    /** Runs this work in place of the guarded code, and returns its result to the next outer policy. */
    record Instead(Work work) implements Decision {}
}
