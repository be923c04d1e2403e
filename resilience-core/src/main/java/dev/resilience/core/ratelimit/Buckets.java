package dev.resilience.core.ratelimit;

import dev.resilience.core.internal.KeyTable;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The buckets of one rate: one for calls with no key, and one for each key up to a bound.
 *
 * <p>Only a bucket that is as good as new is dropped, so a flood of keys cannot refill an exhausted one. A key that
 * finds no room shares one of a few overflow buckets. If it later gets its own, that starts with what the shared one
 * has out. So passing the bound makes a limit stricter, and never lifts it.
 */
final class Buckets {
    private static final int OVERFLOW_BITS = 10;

    final Rule rule;

    /** Where the state is kept instead, if the limit holds across instances. */
    final @Nullable SharedBuckets elsewhere;

    private final Bucket shared;
    private final KeyTable<Bucket> table;
    private final AtomicReference<@Nullable AtomicReferenceArray<Bucket>> overflow = new AtomicReference<>();

    /** The buckets of the rule before a change, until all their keys are carried over. */
    private volatile @Nullable Buckets previous;

    Buckets(Rule rule, int maxKeys, @Nullable Buckets previous, @Nullable SharedBuckets elsewhere) {
        this.elsewhere = elsewhere;
        this.rule = rule;
        this.previous = previous;
        shared = Bucket.create(rule, false, previous == null ? 0 : previous.shared.used(previous.rule));
        table = new KeyTable<>(
                maxKeys, key -> Bucket.create(rule, true, inherited(key)), bucket -> bucket.retire(rule));
        if (previous != null) {
            rule.inheritWarmth(previous.rule);
        }
    }

    Bucket get(@Nullable String key) {
        if (key == null) {
            return shared;
        }
        Bucket own = table.get(key);
        return own != null ? own : overflow().get(slot(key));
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

    /** Runs on the thread that made the change, while calls already use these buckets. */
    void carryOver() {
        Buckets old = previous;
        if (old != null) {
            old.table.entries().forEach(entry -> {
                String key = entry.getKey();
                double used = entry.getValue().used(old.rule);
                if (used > 0 && table.get(key) == null) {
                    raiseOverflow(slot(key), used);
                }
            });
            AtomicReferenceArray<Bucket> spilled = old.overflow.get();
            for (int slot = 0; spilled != null && slot < spilled.length(); slot++) {
                raiseOverflow(slot, spilled.get(slot).used(old.rule));
            }
            previous = null;
        }
    }

    private void raiseOverflow(int slot, double used) {
        overflow().updateAndGet(slot, bucket -> bucket.used(rule) >= used ? bucket : Bucket.create(rule, true, used));
    }

    private double inherited(String key) {
        Buckets old = previous;
        return Math.max(peek(key), old == null ? 0 : old.peek(key));
    }

    private double peek(String key) {
        Bucket own = table.peek(key);
        AtomicReferenceArray<Bucket> spilled = overflow.get();
        return own != null
                ? own.used(rule)
                : spilled == null ? 0 : spilled.get(slot(key)).used(rule);
    }

    private int slot(String key) {
        return (key.hashCode() * 0x9E3779B9) >>> (Integer.SIZE - OVERFLOW_BITS);
    }

    private AtomicReferenceArray<Bucket> overflow() {
        return Objects.requireNonNull(overflow.updateAndGet(known -> known != null
                ? known
                : new AtomicReferenceArray<>(Stream.generate(() -> Bucket.create(rule, true, 0))
                        .limit(1 << OVERFLOW_BITS)
                        .toArray(Bucket[]::new))));
    }
}
