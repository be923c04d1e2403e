package dev.resilience.core.spi;

import dev.resilience.core.Algorithm;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The store in which all instances of an application keep their shared rate limits. An implementation is thread-safe
 * and never blocks. All times are in nanoseconds.
 */
public interface SharedState {
    /**
     * The parameters of one rate.
     *
     * @param tier empty for the base rate
     * @param interval the emission interval: the period divided by the count
     * @param capacity the maximum number of permits in use at once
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

    /**
     * A request for permits.
     *
     * @param charge the time that the permits take up in a bucket, which is longer during warm-up
     */
    record Ask(Limit limit, @Nullable String key, int cost, long charge, long maxWait) {}

    /**
     * The store's decision about one request.
     *
     * @param delay how long the call must wait. If negative, the call is refused, and would be granted after {@code
     *     -delay}
     * @param used how many permits are now in use
     * @param restoredIn the time until none is in use
     * @param stamp the time of the decision, in a form that only the store reads
     */
    record Answer(long delay, long used, long restoredIn, long stamp) {}

    /**
     * Takes permits atomically. The result is null during an outage, and is immediate if the outage is already known.
     */
    CompletableFuture<@Nullable Answer> take(Ask ask);

    /** Returns granted permits, as far as that is possible without exceeding the limit. */
    void refund(Ask ask, Answer granted);

    /** How long a call may wait for an answer. */
    long budget();

    /** Called when an answer has taken longer than the {@link #budget}. */
    void overdue(Ask ask);

    /** The last known number of instances, at least 1. */
    int instances();
}
