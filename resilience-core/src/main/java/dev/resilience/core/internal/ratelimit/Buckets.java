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
 * <p>The use of an evicted key moves into a summary, and the key's next bucket starts from that. So a new key always gets
 * a bucket of its own, and a flood of new keys cannot refill an exhausted one.
 */
final class Buckets {
    final RateParameters rule;

    /** Where the state is kept instead, if the limit holds across instances. */
    final @Nullable SharedBuckets elsewhere;

    private final Bucket shared;
    private final KeyTable<Bucket> table;
    private final KeySummary evicted;

    /** The buckets of the rule before a change, until all their keys are carried over. */
    private volatile @Nullable Buckets previous;

    Buckets(RateParameters rule, int maxKeys, @Nullable Buckets previous, @Nullable SharedBuckets elsewhere) {
        this.elsewhere = elsewhere;
        this.rule = rule;
        this.previous = previous;
        shared = Bucket.create(rule, false, previous == null ? 0 : previous.shared.used(previous.rule));
        evicted = previous == null ? new KeySummary() : previous.evicted.successor();
        table = new KeyTable<>(maxKeys, this::restore, this::worth, this::evict);
        if (previous != null) {
            rule.inheritWarmth(previous.rule);
        }
    }

    Bucket get(@Nullable String key) {
        return key == null ? shared : table.get(key);
    }

    Grant take(@Nullable String key, int cost, long maxWait) {
        Bucket bucket = get(key);
        long at;
        while ((at = bucket.take(rule, cost, maxWait)) == Bucket.RETIRED) {
            forget(key, bucket);
            bucket = get(key);
        }
        return new Grant(rule, bucket, cost, at);
    }

    /** Completes the removal that another thread began. */
    void forget(@Nullable String key, Bucket retired) {
        table.remove(Objects.requireNonNull(key), retired);
    }

    int keys() {
        return elsewhere != null ? elsewhere.keys() : table.size();
    }

    /** Runs while calls already use these buckets. */
    synchronized void carryOver() {
        Buckets old = previous;
        if (old != null) {
            old.carryOver();
            // The table goes first, because a late call can still move a key from it into the summary.
            old.table.entries().forEach(entry -> {
                if (entry.getValue().used(old.rule) > 0) {
                    table.get(entry.getKey());
                }
            });
            evicted.addAll(old.evicted, step -> Bucket.stepOf(rule, old.used(List.of(step))), rule.now());
            previous = null;
        }
    }

    private Bucket restore(String key) {
        Buckets old = previous; // Read first: once it is null, the summary has all that it held.
        List<Step> steps = evicted.estimate(key, rule.now());
        double inherited = old == null ? 0 : old.used(key);
        if (inherited > 0) {
            steps = new ArrayList<>(steps);
            steps.add(Bucket.stepOf(rule, inherited));
        }
        return Bucket.restore(rule, steps);
    }

    /** Of keys with equally many permits out, the one that gets them back sooner is evicted first. */
    private double worth(Bucket bucket) {
        return bucket.used(rule) + (double) bucket.restoredIn(rule) / rule.period;
    }

    private void evict(String key, Bucket bucket) {
        long now = rule.now();
        bucket.retire(rule, step -> evicted.add(key, step, now));
    }

    private double used(String key) {
        Bucket own = table.peek(key);
        double used = own == null ? 0 : own.used(rule);
        return used > 0 ? used : restore(key).used(rule);
    }

    private double used(List<Step> steps) {
        return Bucket.restore(rule, steps).used(rule);
    }
}
