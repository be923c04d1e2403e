package dev.resilience.core.internal.overload;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.PoolGate;
import dev.resilience.core.spi.Request;
import java.util.function.Consumer;

/** One step of a simulated request or job. It must call {@code done} once. */
@FunctionalInterface
interface Step {
    void run(Context context, Consumer<Outcome> done);

    /** What a thread knows: the current call, and the connection that it holds. */
    record Context(Call call, Request request, PoolGate.Lease held, boolean blocks) {}

    /** The next step runs only after a success. */
    default Step then(Step next) {
        return (context, done) -> run(context, outcome -> {
            if (outcome == Outcome.SUCCESS) {
                next.run(context, done);
            } else {
                done.accept(outcome);
            }
        });
    }

    default Step withFallback() {
        return (context, done) -> run(context, outcome -> done.accept(Outcome.SUCCESS));
    }

    /** Runs copies of this step at once, each on a thread of its own, and waits for all. */
    default Step times(int copies) {
        return (context, done) -> {
            int[] left = {copies};
            for (int i = 0; i < copies; i++) {
                run(new Context(context.call, context.request, null, false), outcome -> {
                    if (--left[0] == 0) {
                        done.accept(Outcome.SUCCESS);
                    }
                });
            }
        };
    }
}
