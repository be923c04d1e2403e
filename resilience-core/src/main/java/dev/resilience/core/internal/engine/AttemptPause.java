package dev.resilience.core.internal.engine;

import dev.resilience.core.internal.deadline.AttemptDeadline;
import dev.resilience.core.internal.deadline.DeadlineTimer;
import dev.resilience.core.internal.engine.AsyncDriver.Attempt;
import dev.resilience.core.spi.Decision;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Waits for an attempt's result, or for its deadline. */
final class AttemptPause extends Pause implements BiConsumer<@Nullable Object, @Nullable Throwable> {
    private final Attempt attempt;
    private final boolean classifiesResult;
    private volatile @Nullable Runnable cancelTimer;

    AttemptPause(AsyncDriver driver, Attempt attempt, boolean classifiesResult) {
        super(driver);
        this.attempt = attempt;
        this.classifiesResult = classifiesResult;
    }

    void start() {
        AttemptDeadline deadline = driver.call.enforcedDeadline();
        driver.suspend(this);
        if (deadline != null) {
            watch(deadline);
        }
        if (!isClaimed()) {
            try {
                attempt.start(this);
            } catch (Throwable thrown) {
                accept(null, thrown);
            }
        }
    }

    private void watch(AttemptDeadline deadline) {
        if (deadline.nanosToWait() == 0) {
            resume(() -> timeOut(deadline));
        } else {
            setTimer(deadline.scheduleAtEarliestEnd(false, () -> onDue(deadline)));
        }
    }

    /** The deadline may have moved meanwhile, and a write or the attempt itself may need a little longer. */
    private void onDue(AttemptDeadline deadline) {
        LongSupplier remainingNanos = () -> {
            long nanos = deadline.nanosToWait();
            return isClaimed() ? -1 : nanos > 0 ? nanos : attempt.nanosToUnwind();
        };
        Runnable deliver = () -> resumeIn(driver.call.plan, () -> {
            driver.noteTimeoutThread();
            return timeOut(deadline);
        });
        setTimer(DeadlineTimer.once(deadline.time(), remainingNanos, deliver)::close);
    }

    private void setTimer(Runnable cancel) {
        cancelTimer = cancel;
        if (isClaimed()) { // The thread that claimed this pause may not have seen the timer.
            cancel.run();
        }
    }

    private Decision timeOut(AttemptDeadline deadline) {
        driver.stop(attempt, false);
        return driver.setResult(null, deadline.exceeded(null), classifiesResult);
    }

    @Override
    public void accept(@Nullable Object value, @Nullable Throwable error) {
        resume(() -> driver.setResult(value, error, classifiesResult));
    }

    @Override
    Decision onCancel() {
        driver.stop(attempt, true);
        return Decision.DONE;
    }

    @Override
    void onEnd() {
        Runnable cancel = cancelTimer;
        if (cancel != null) {
            cancel.run();
        }
        driver.call.stopStopwatch();
    }
}
