package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.internal.keys.KeySummary;
import dev.resilience.core.internal.keys.KeySummary.Step;
import dev.resilience.core.internal.keys.KeyTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The buckets of one rate: one for calls with no key, and one for each key up to a bound.
 *
 * <p>The use of an evicted key moves into a summary, and the key's next bucket starts from that. So a new key always
 * gets a bucket of its own, and a flood of new keys cannot refill an exhausted one.
 */
final class Buckets {
    final RateParameters params;

    /** The buckets that are used instead of these, if the limit is shared across instances. */
    final @Nullable SharedBuckets shared;

    private final Bucket keyless;
    private final KeyTable<Bucket> table;
    private final KeySummary evicted;

    /** The buckets from before a change of settings, until all their keys are carried over. */
    private volatile @Nullable Buckets previous;

    Buckets(RateParameters params, int maxKeys, @Nullable Buckets previous, @Nullable SharedBuckets shared) {
        this.shared = shared;
        this.params = params;
        this.previous = previous;
        keyless = Bucket.create(params, false, previous == null ? 0 : previous.keyless.used(previous.params));
        evicted = previous == null ? new KeySummary() : previous.evicted.successor();
        table = new KeyTable<>(maxKeys, this::restore, this::retentionScore, this::evict);
        if (previous != null) {
            params.inheritWarmUp(previous.params);
        }
    }

    Bucket get(@Nullable String key) {
        return key == null ? keyless : table.get(key);
    }

    Grant take(@Nullable String key, int cost, long maxWait) {
        Bucket bucket = get(key);
        long at;
        while ((at = bucket.take(params, cost, maxWait)) == Bucket.RETIRED) {
            removeRetired(key, bucket);
            bucket = get(key);
        }
        return new Grant(params, bucket, cost, at);
    }

    /** Takes the permits that are needed for the key to have this many in use, up to the capacity. */
    void raiseUse(String key, double used) {
        int missing = (int) (Math.ceil(Math.min(used, (double) params.capacity)) - Math.ceil(used(key)));
        if (missing > 0) {
            take(key, missing, params.capacity * params.interval);
        }
    }

    /** Completes the removal that another thread began. */
    void removeRetired(@Nullable String key, Bucket retired) {
        table.remove(Objects.requireNonNull(key), retired);
    }

    int keys() {
        return shared != null ? shared.keys() : table.size();
    }

    /** Copies the use of every key from the previous buckets. Calls may already be using these buckets meanwhile. */
    synchronized void carryOver() {
        Buckets old = previous;
        if (old != null) {
            old.carryOver();
            // The table goes first, because a late call can still move a key from it into the summary.
            old.table.entries().forEach(entry -> {
                if (entry.getValue().used(old.params) > 0) {
                    table.get(entry.getKey());
                }
            });
            evicted.addAll(old.evicted, step -> Bucket.stepOf(params, old.used(List.of(step))), params.now());
            previous = null;
        }
    }

    private Bucket restore(String key) {
        Buckets old = previous; // Read first: once it is null, the summary has all that it held.
        List<Step> steps = evicted.estimate(key, params.now());
        double inherited = old == null ? 0 : old.used(key);
        if (inherited > 0) {
            steps = new ArrayList<>(steps);
            steps.add(Bucket.stepOf(params, inherited));
        }
        return Bucket.restore(params, steps);
    }

    /** Of keys with equally many permits in use, the one that gets them back sooner is evicted first. */
    private double retentionScore(Bucket bucket) {
        long now = params.now();
        return bucket.used(params, now) + (double) bucket.restoredIn(params, now) / params.period;
    }

    private void evict(String key, Bucket bucket) {
        long now = params.now();
        bucket.retire(params, step -> evicted.add(key, step, now));
    }

    double used(String key) {
        Bucket own = table.peek(key);
        double used = own == null ? 0 : own.used(params);
        return used > 0 ? used : restore(key).used(params);
    }

    private double used(List<Step> steps) {
        return Bucket.restore(params, steps).used(params);
    }
}
