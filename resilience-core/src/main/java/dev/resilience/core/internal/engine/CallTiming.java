package dev.resilience.core.internal.engine;

import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The clock readings of a call: when it was admitted, how long it waited, and how long its attempt took. Like
 * {@link CallContext}, this is a superclass so that a call is one allocation.
 */
public abstract sealed class CallTiming extends CallResult permits CallState {
    private boolean hasAdmissionTime;
    private long admissionTime;
    private long spentNanos;
    private @Nullable Stopwatch stopwatch;

    /** Whether a policy made the call wait, perhaps after its deadline had started. */
    boolean hasWaited;

    /** Times an attempt, for a breaker that counts slow calls. */
    private static final class Stopwatch {
        long start;
        long end;
    }

    CallTiming(CompiledPlan plan) {
        super(plan);
    }

    /**
     * The time, for a policy that admits the call. Reading the clock costs more than most policies do, so those of one
     * attempt share a reading unless the call waits between them.
     */
    public long admissionTime() {
        if (!hasAdmissionTime) {
            setAdmissionTime(plan.engine.time().nanos());
        }
        return admissionTime;
    }

    /** Shares a reading of the clock that a policy has just taken. */
    public void setAdmissionTime(long now) {
        hasAdmissionTime = true;
        admissionTime = now;
    }

    void clearAdmissionTime() {
        hasAdmissionTime = false;
    }

    /** Finds the call's key. That runs the application's code, whose time must not count as the attempt's. */
    public @Nullable String keyBy(Function<Call, @Nullable String> key) {
        clearAdmissionTime();
        return key.apply(this);
    }

    /** Sets the timer that completes the wait's signal. The driver must run the result when the wait ends. */
    Runnable beginWait(Decision.Wait wait) {
        TimeSource time = plan.engine.time();
        long start = time.nanos();
        hasWaited = true;
        clearAdmissionTime();
        Runnable cancelTimer =
                time.scheduleTimeout(start, wait.nanos(), () -> wait.signal().complete(null));
        return () -> {
            cancelTimer.run();
            addSpent(time.nanos() - start);
        };
    }

    /** Adds the time of a wait or an attempt. An attempt subtracts the clock at its start and adds it at its end. */
    public void addSpent(long nanos) {
        spentNanos += nanos;
    }

    /** The time spent waiting and working. It is summed from clock readings that were needed anyway. */
    public long spentNanos() {
        return spentNanos;
    }

    public void startStopwatch() {
        stopwatch = new Stopwatch();
        stopwatch.start = admissionTime();
        stopwatch.end = stopwatch.start;
    }

    /** Called when the attempt has its result, or a stream has its first element. */
    void stopStopwatch() {
        if (stopwatch != null) {
            stopwatch.end = plan.engine.time().nanos();
        }
    }

    /** How long the attempt took to answer. It is 0 if the breaker began to count slow calls only during this call. */
    public long stopwatchNanos() {
        return stopwatch == null ? 0 : stopwatch.end - stopwatch.start;
    }
}
