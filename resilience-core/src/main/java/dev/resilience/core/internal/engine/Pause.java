package dev.resilience.core.internal.engine;

import dev.resilience.core.spi.Decision;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/**
 * One suspension of an {@link AsyncDriver}'s loop. Three events can end it: the result, the timer and the caller's
 * cancellation. The first of them claims the pause by setting its flag, and the others do nothing. So only one thread
 * at a time uses the call, and each permit is released once.
 */
class Pause extends AtomicBoolean {
    final AsyncDriver driver;

    Pause(AsyncDriver driver) {
        this.driver = driver;
    }

    /** The step with which the loop resumes if the caller cancels. */
    Decision onCancel() {
        return Decision.DONE;
    }

    /** Runs once, before the loop resumes. */
    void onEnd() {}

    final boolean isClaimed() {
        return get();
    }

    final void cancel() {
        resume(this::onCancel);
    }

    /** Resumes the loop on this thread, unless another event came first. */
    final void resume(Supplier<Decision> step) {
        if (!isClaimed() && !getAndSet(true)) {
            onEnd();
            driver.resume(step);
        }
    }

    /** As {@link #resume}, on a thread of that group. */
    final void resumeIn(Object group, Supplier<Decision> step) {
        driver.call.plan.engine.time().execute(group, () -> resume(step));
    }
}
