package dev.resilience.core.internal.engine;

import dev.resilience.core.spi.Host;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The context of the thread that started an asynchronous call, such as its user and its trace. */
final class CapturedContext {
    private final UnaryOperator<Runnable> restorer;
    private @Nullable Throwable failure;

    /** Captures this thread's context. If that fails, so does each attempt to restore it. */
    CapturedContext(Host host) {
        restorer = capture(host);
    }

    private static UnaryOperator<Runnable> capture(Host host) {
        try {
            return host.captureContext();
        } catch (RuntimeException | LinkageError thrown) {
            return task -> {
                throw thrown;
            };
        }
    }

    /**
     * Runs the step in the context. If the context cannot be restored, the step still runs: otherwise its call would
     * never end, and would keep its permits.
     */
    void run(Runnable step) {
        boolean[] began = {false};
        try {
            restorer.apply(() -> {
                        began[0] = true;
                        failure = null;
                        step.run();
                    })
                    .run();
        } catch (Throwable thrown) {
            if (!began[0]) {
                failure = thrown;
                step.run();
            }
        }
    }

    /** Why the context could not be restored for the current step, or null. */
    @Nullable
    Throwable failure() {
        return failure;
    }
}
