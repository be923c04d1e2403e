package dev.resilience.core.spi;

import dev.resilience.core.Algorithm;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A place where all instances of an application keep their limits' state. No method blocks. Times are nanoseconds. */
public interface SharedState {
    /**
     * The numbers of one rate.
     *
     * @param tier empty for the base rate
     * @param interval the time that one permit stands for
     * @param capacity the most permits that can be out at once
     * @param boundedQueue whether the capacity limits a leaky bucket's queue
     */
    record Limit(
            String name,
            String tier,
            Algorithm algorithm,
            int count,
            long period,
            long interval,
            long capacity,
            boolean boundedQueue) {}

    /** {@code charge} is the time that the permits stand for in a bucket, which is longer while it is cold. */
    record Ask(Limit limit, @Nullable String key, int cost, long charge, long maxWait) {}

    /**
     * One decision.
     *
     * @param delay how long the call must wait, or else minus the time until the same request would be granted
     * @param used how many permits are now out
     * @param restoredIn the time until none is
     * @param stamp the moment of the decision, in a form that only its maker reads
     */
    record Answer(long delay, long used, long restoredIn, long stamp) {}

    /** Decides atomically. The answer is null if there is an outage, and then comes at once if that is known. */
    CompletableFuture<@Nullable Answer> take(Ask ask);

    /** Gives back what was granted, as far as this cannot let the limit be passed. */
    void refund(Ask ask, Answer granted);

    /** How long a call may wait for an answer. */
    long budget();

    /** Hears that an answer took longer than the budget. */
    void overdue(Ask ask);

    /** The last known number of instances, at least 1. */
    int instances();
}
