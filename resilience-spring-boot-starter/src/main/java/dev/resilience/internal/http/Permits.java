package dev.resilience.internal.http;

import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import java.util.function.UnaryOperator;

/** Changes what happens when a policy's permit is released. */
final class Permits {
    private Permits() {}

    /** Wraps the permit that this decision is, or that it leads to after a wait. */
    static Decision wrap(Decision decision, UnaryOperator<Permit> wrapper) {
        if (decision instanceof Decision.Wait wait) {
            return new Decision.Wait(
                    wait.nanos(), wait.signal(), () -> wrap(wait.resume().get(), wrapper), wait.giveUp());
        }
        return decision != Decision.PASS && decision instanceof Permit permit ? wrapper.apply(permit) : decision;
    }

    /** Makes an asynchronous servlet request keep the policy's permit after its first thread has returned. */
    static Policy heldUntilRequestEnds(Policy policy) {
        return call -> wrap(policy.acquire(call), permit -> ended -> {
            RequestState request = RequestState.of(ended);
            if (!request.continuesAsync()) {
                return permit.release(ended);
            }
            Runnable inner = request.atEnd;
            request.atEnd = () -> {
                inner.run();
                permit.release(ended);
            };
            return Decision.DONE;
        });
    }
}
