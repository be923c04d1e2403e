package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.Algorithm;
import dev.resilience.core.TimeSource;
import dev.resilience.core.internal.keys.KeySummary;
import dev.resilience.core.internal.keys.KeySummary.Step;
import dev.resilience.core.internal.keys.KeyTable;
import dev.resilience.core.internal.ratelimit.RateLimitSettings.OnOutage;
import dev.resilience.core.spi.SharedState;
import dev.resilience.core.spi.SharedState.Answer;
import dev.resilience.core.spi.SharedState.Ask;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The buckets of one rate, kept where all instances see them.
 *
 * <p>This instance keeps two things of its own. It remembers refusals, so that a flood stops here. And it charges every
 * grant to its share of the rate as well, so that an outage, however short, does not begin with a fresh allowance.
 */
final class SharedBuckets {
    /** A refusal is checked again this often, because another instance may have given permits back. */
    private static final long RECHECK = TimeUnit.SECONDS.toNanos(5);

    private static final long OUTAGE_RETRY = TimeUnit.SECONDS.toNanos(1);

    /** It holds for every call that costs as much and waits no longer. */
    private record Refusal(int cost, long maxWait, long heard, long until, Answer answer) {
        boolean covers(int otherCost, long otherWait) {
            return otherCost >= cost && otherWait <= maxWait;
        }

        boolean holdsAt(long now) {
            return now < Math.min(until, heard + RECHECK);
        }
    }

    private record Share(int instances, Buckets buckets) {}

    private final SharedState state;
    private final SharedState.Limit limit;
    private final RateParameters rule;
    private final TimeSource time;
    private final int maxKeys;
    private final AtomicReference<@Nullable Refusal> keyless = new AtomicReference<>();
    private final KeyTable<AtomicReference<@Nullable Refusal>> refusals;

    /** For an outage: a step's count is minus the refused cost, because the refusal of a lower cost says more. */
    private final KeySummary evictedRefusals = new KeySummary();

    private final AtomicReference<Share> share;

    SharedBuckets(
            SharedState state,
            String name,
            String tier,
            RateParameters rule,
            TimeSource time,
            int maxKeys,
            @Nullable SharedBuckets old) {
        this.state = state;
        this.rule = rule;
        this.time = time;
        this.maxKeys = maxKeys;
        limit = new SharedState.Limit(
                name, tier, rule.algorithm, rule.count, rule.period, rule.interval, rule.capacity, rule.boundedQueue);
        refusals = new KeyTable<>(maxKeys, key -> new AtomicReference<>(), this::worth, this::evict);
        share = new AtomicReference<>(divide(old == null ? null : old.share().buckets));
        if (old != null) {
            time.execute(share().buckets::carryOver);
        }
    }

    private double worth(AtomicReference<@Nullable Refusal> slot) {
        Refusal refusal = slot.get();
        long now = rule.now();
        return refusal == null || !refusal.holdsAt(now) ? 0 : (double) (refusal.until - now);
    }

    private void evict(String key, AtomicReference<@Nullable Refusal> slot) {
        Refusal refusal = slot.get();
        if (refusal != null) {
            evictedRefusals.add(key, new Step(refusal.until + refusal.maxWait, -refusal.cost), rule.now());
        }
    }

    /** How long an evicted refusal still holds for this request, or 0. */
    private long evictedRefusalLasts(Ask ask, long now) {
        String key = ask.key();
        long latestTurn = now + ask.maxWait();
        return key == null
                ? 0
                : evictedRefusals.recall(key, latestTurn).stream()
                        .filter(step -> ask.cost() >= -step.count())
                        .mapToLong(step -> step.until() - latestTurn)
                        .max()
                        .orElse(0);
    }

    private Share divide(@Nullable Buckets old) {
        int instances = state.instances();
        return new Share(instances, new Buckets(new RateParameters(rule, instances), maxKeys, old, null));
    }

    private Share share() {
        Share known = Objects.requireNonNull(share.get());
        if (known.instances == state.instances()) {
            return known;
        }
        Share next = divide(known.buckets);
        if (!share.compareAndSet(known, next)) {
            return share();
        }
        time.execute(next.buckets::carryOver);
        return next;
    }

    int keys() {
        return share().buckets.keys();
    }

    /** The refusal that {@link #ask} would repeat without sending anything, or null. */
    @Nullable
    Grant recall(@Nullable String key, int cost, long maxWait) {
        AtomicReference<@Nullable Refusal> slot = slot(key);
        Refusal known = slot == null ? null : slot.get();
        long now = rule.now();
        if (known == null || !known.covers(cost, maxWait) || !known.holdsAt(now)) {
            return null;
        }
        rule.touch(now);
        return new Grant(rule, new Heard(known.answer, known.heard, null), cost, now - known.until);
    }

    Question ask(@Nullable String key, int cost, long maxWait) {
        long now = rule.now();
        rule.touch(now);
        AtomicReference<@Nullable Refusal> slot = slot(key);
        Ask ask = new Ask(limit, key, cost, cost * rule.intervalAt(now), maxWait);
        Refusal known = slot == null ? null : refusalOf(ask, slot, now);
        return new Question(ask, now, known, known != null && known.holdsAt(now) ? null : state.take(ask));
    }

    /**
     * A bucket refills at a known pace. The call that asks first after a refusal's time either gets those permits or
     * finds them gone, so the refusal holds on for the next. Else a flood would rush in whenever a permit falls due.
     */
    private @Nullable Refusal refusalOf(Ask ask, AtomicReference<@Nullable Refusal> slot, long now) {
        boolean paced = rule.algorithm == Algorithm.TOKEN_BUCKET || rule.algorithm == Algorithm.LEAKY_BUCKET;
        while (true) {
            Refusal known = slot.get();
            if (known == null || !known.covers(ask.cost(), ask.maxWait())) {
                return null;
            }
            if (now < known.until) {
                return known;
            }
            boolean alike = ask.cost() == known.cost && ask.maxWait() == known.maxWait;
            if (!paced
                    || !alike
                    || now >= known.heard + RECHECK
                    || slot.compareAndSet(
                            known,
                            new Refusal(
                                    known.cost,
                                    known.maxWait,
                                    known.heard,
                                    known.until + ask.charge(),
                                    known.answer))) {
                return null;
            }
        }
    }

    private @Nullable AtomicReference<@Nullable Refusal> slot(@Nullable String key) {
        return key == null ? keyless : refusals.peek(key);
    }

    /** One call's request, from the moment that it is sent. It ends with {@link #grant} or {@link #abandon}. */
    final class Question {
        private final Ask ask;
        private final long asked;
        private final @Nullable Refusal known;
        private final @Nullable CompletableFuture<@Nullable Answer> sent;

        private Question(
                Ask ask, long asked, @Nullable Refusal known, @Nullable CompletableFuture<@Nullable Answer> sent) {
            this.ask = ask;
            this.asked = asked;
            this.known = known;
            this.sent = sent;
        }

        long budget() {
            return state.budget();
        }

        /** What tells of the answer, or null if there is nothing to wait for. */
        @Nullable
        CompletableFuture<@Nullable Void> signal() {
            return sent == null || sent.isDone() ? null : sent.<@Nullable Void>thenApply(answer -> null);
        }

        /** For a caller that has no driver. An interrupt does not end the wait, or it would be a way past the limit. */
        Grant await(OnOutage onOutage) {
            if (sent != null) {
                sent.copy()
                        .completeOnTimeout(null, budget(), TimeUnit.NANOSECONDS)
                        .join();
            }
            return grant(onOutage, true);
        }

        /** Decides by what is known now. Without {@code budgetSpent}, silence says nothing about an outage yet. */
        Grant grant(OnOutage onOutage, boolean budgetSpent) {
            if (budgetSpent) {
                reportSilence();
            } else {
                listenOn();
            }
            Answer answer = sent == null ? null : sent.getNow(null);
            long now = rule.now();
            if (answer != null) {
                return answered(answer, now);
            }
            Grant local = unanswered(onOutage, now);
            if (local.at() < 0) {
                giveBackLateGrant();
                return local;
            }
            return sent == null
                    ? local
                    : new Grant(local.rule(), new Pending(local.from(), this), local.cost(), local.at());
        }

        private Grant unanswered(OnOutage onOutage, long now) {
            if (known != null && (sent == null || onOutage != OnOutage.ALLOW)) {
                return grant(known.answer, known.heard, Math.min(-1, now - known.until), null);
            }
            return switch (onOutage) {
                case LOCAL -> {
                    long refusedFor = evictedRefusalLasts(ask, now);
                    yield refusedFor == 0
                            ? fromShare()
                            : grant(new Answer(0, rule.capacity, refusedFor, 0), now, -refusedFor, null);
                }
                case ALLOW -> grant(new Answer(0, 0, 0, 0), now, now, null);
                case DENY -> grant(new Answer(0, rule.capacity, OUTAGE_RETRY, 0), now, -OUTAGE_RETRY, null);
            };
        }

        private void reportSilence() {
            if (sent != null && !sent.isDone()) {
                state.overdue(ask);
            }
        }

        /** A hang must be noticed also if every caller leaves before the budget is spent. */
        @SuppressWarnings("FutureReturnValueIgnored") // It only cancels the timer.
        private void listenOn() {
            if (sent != null && !sent.isDone()) {
                sent.thenRun(time.schedule(Math.max(0, asked + budget() - rule.now()), this::reportSilence));
            }
        }

        private Grant answered(Answer answer, long now) {
            String key = ask.key();
            if (answer.delay() < 0) {
                (key == null ? keyless : refusals.get(key))
                        .set(new Refusal(ask.cost(), ask.maxWait(), now, now - answer.delay(), answer));
                return grant(answer, now, answer.delay(), null);
            }
            if (known != null) {
                forgetRefusal();
            }
            Grant mirrored = fromShare();
            return grant(answer, now, now + answer.delay(), () -> {
                mirrored.refund();
                giveBack(answer);
            });
        }

        private Grant grant(Answer answer, long heard, long at, @Nullable Runnable undo) {
            return new Grant(rule, new Heard(answer, heard, undo), ask.cost(), at);
        }

        /** A call that fits the whole limit must not become impossible, so it takes at most the whole share. */
        private Grant fromShare() {
            Buckets own = share().buckets;
            return own.take(ask.key(), (int) Math.min(ask.cost(), own.rule.capacity), ask.maxWait());
        }

        void abandon() {
            listenOn();
            giveBackLateGrant();
        }

        @SuppressWarnings("FutureReturnValueIgnored") // A refund that is lost only makes the limit stricter.
        private void giveBackLateGrant() {
            if (sent != null) {
                sent.thenAccept(answer -> {
                    if (answer != null && answer.delay() >= 0) {
                        giveBack(answer);
                    }
                });
            }
        }

        private void giveBack(Answer granted) {
            state.refund(ask, granted);
            forgetRefusal();
        }

        private void forgetRefusal() {
            AtomicReference<@Nullable Refusal> slot = slot(ask.key());
            if (slot != null) {
                slot.set(null);
            }
        }
    }

    /** A local grant that was made while the shared answer was on its way, so that both may have taken permits. */
    private record Pending(Allowance local, Question question) implements Allowance {
        @Override
        public void refund(RateParameters rule, int cost, long at) {
            local.refund(rule, cost, at);
            question.giveBackLateGrant();
        }

        @Override
        public double used(RateParameters rule) {
            return local.used(rule);
        }

        @Override
        public long restoredIn(RateParameters rule) {
            return local.restoredIn(rule);
        }
    }

    private record Heard(
            Answer answer, long heard, @Nullable Runnable undo) implements Allowance {
        @Override
        public void refund(RateParameters rule, int cost, long at) {
            if (undo != null) {
                undo.run();
            }
        }

        @Override
        public double used(RateParameters rule) {
            return (double) answer.used();
        }

        @Override
        public long restoredIn(RateParameters rule) {
            return Math.max(0, heard + answer.restoredIn() - rule.now());
        }
    }
}
