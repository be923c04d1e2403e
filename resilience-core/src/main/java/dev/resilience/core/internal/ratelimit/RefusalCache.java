package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.Algorithm;
import dev.resilience.core.internal.keys.KeySummary;
import dev.resilience.core.internal.keys.KeySummary.Step;
import dev.resilience.core.internal.keys.KeyTable;
import dev.resilience.core.spi.SharedState.Answer;
import dev.resilience.core.spi.SharedState.Ask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The shared store's latest refusal of each key of one rate. It keeps a flood of calls from reaching the store. */
final class RefusalCache {
    /** A refusal is checked again this often, because another instance may have given permits back. */
    private static final long RECHECK_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** A cached refusal. It applies to every call that costs at least as much and waits no longer. */
    record Refusal(int cost, long maxWait, long receivedAt, long until, Answer answer) {
        boolean covers(int otherCost, long otherWait) {
            return otherCost >= cost && otherWait <= maxWait;
        }

        boolean isValidAt(long now) {
            return now < Math.min(until, receivedAt + RECHECK_NANOS);
        }

        Refusal extendedBy(long nanos) {
            return new Refusal(cost, maxWait, receivedAt, until + nanos, answer);
        }
    }

    private final RateParameters params;
    private final AtomicReference<@Nullable Refusal> keyless = new AtomicReference<>();
    private final KeyTable<AtomicReference<@Nullable Refusal>> table;

    /**
     * Used during an outage. A step's count is the negated cost, because the refusal of a lower cost covers more calls.
     */
    private final KeySummary evicted = new KeySummary();

    RefusalCache(RateParameters params, int maxKeys) {
        this.params = params;
        table = new KeyTable<>(maxKeys, key -> new AtomicReference<>(), this::retentionScore, this::evict);
    }

    void put(Ask ask, Answer refused, long now) {
        String key = ask.key();
        (key == null ? keyless : table.get(key))
                .set(new Refusal(ask.cost(), ask.maxWait(), now, now - refused.delay(), refused));
    }

    void remove(@Nullable String key) {
        AtomicReference<@Nullable Refusal> slot = slot(key);
        if (slot != null) {
            slot.set(null);
        }
    }

    /** The key's latest refusal, which may have expired, or null. */
    @Nullable
    Refusal peek(@Nullable String key) {
        AtomicReference<@Nullable Refusal> slot = slot(key);
        return slot == null ? null : slot.get();
    }

    /**
     * The refusal that applies to this request, or null. A bucket refills at a known rate. The first call after a
     * refusal expires either gets the new permits or finds them taken, so the refusal is extended for the calls after
     * it. Otherwise a flood would reach the store whenever a permit becomes due.
     */
    @Nullable
    Refusal findOrExtend(Ask ask, long now) {
        AtomicReference<@Nullable Refusal> slot = slot(ask.key());
        if (slot == null) {
            return null;
        }
        while (true) {
            Refusal cached = slot.get();
            if (cached == null || !cached.covers(ask.cost(), ask.maxWait())) {
                return null;
            }
            if (now < cached.until) {
                return cached;
            }
            if (!mayExtend(cached, ask, now) || slot.compareAndSet(cached, cached.extendedBy(ask.charge()))) {
                return null;
            }
        }
    }

    private boolean mayExtend(Refusal cached, Ask ask, long now) {
        return (params.algorithm == Algorithm.TOKEN_BUCKET || params.algorithm == Algorithm.LEAKY_BUCKET)
                && ask.cost() == cached.cost
                && ask.maxWait() == cached.maxWait
                && now < cached.receivedAt + RECHECK_NANOS;
    }

    /** How long an evicted refusal still applies to this request, or 0. */
    long evictedRefusalNanos(Ask ask, long now) {
        String key = ask.key();
        long latestStart = now + ask.maxWait();
        return key == null
                ? 0
                : evicted.ownSteps(key, latestStart).stream()
                        .filter(step -> ask.cost() >= -step.count())
                        .mapToLong(step -> step.until() - latestStart)
                        .max()
                        .orElse(0);
    }

    private @Nullable AtomicReference<@Nullable Refusal> slot(@Nullable String key) {
        return key == null ? keyless : table.peek(key);
    }

    private double retentionScore(AtomicReference<@Nullable Refusal> slot) {
        Refusal refusal = slot.get();
        long now = params.now();
        return refusal == null || !refusal.isValidAt(now) ? 0 : (double) (refusal.until - now);
    }

    private void evict(String key, AtomicReference<@Nullable Refusal> slot) {
        Refusal refusal = slot.get();
        if (refusal != null) {
            evicted.add(key, new Step(refusal.until + refusal.maxWait, -refusal.cost), params.now());
        }
    }
}
