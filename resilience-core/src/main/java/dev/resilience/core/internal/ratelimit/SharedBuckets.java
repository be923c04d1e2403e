package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.TimeSource;
import dev.resilience.core.internal.ratelimit.RateLimitSettings.OnOutage;
import dev.resilience.core.internal.ratelimit.RefusalCache.Refusal;
import dev.resilience.core.spi.SharedState;
import dev.resilience.core.spi.SharedState.Answer;
import dev.resilience.core.spi.SharedState.Ask;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * The buckets of one rate, kept in a store that all instances share.
 *
 * <p>This instance keeps a {@link RefusalCache}. It also charges every grant to its own share of the rate, so that an
 * outage does not begin with a full allowance.
 */
final class SharedBuckets {

    /** When a caller that {@code on-outage: deny} refuses is told to try again. */
    private static final long OUTAGE_RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record LocalShare(int instances, Buckets buckets) {}

    private final SharedState state;
    private final SharedState.Limit limit;
    private final RateParameters params;
    private final TimeSource time;
    private final int maxKeys;
    private final RefusalCache refusals;

    private final AtomicReference<LocalShare> localShare;

    SharedBuckets(
            SharedState state,
            String name,
            String tier,
            RateParameters params,
            TimeSource time,
            int maxKeys,
            @Nullable SharedBuckets old) {
        this.state = state;
        this.params = params;
        this.time = time;
        this.maxKeys = maxKeys;
        limit = new SharedState.Limit(
                name,
                tier,
                params.algorithm,
                params.count,
                params.period,
                params.interval,
                params.capacity,
                params.boundedQueue);
        refusals = new RefusalCache(params, maxKeys);
        localShare = new AtomicReference<>(createLocalShare(old == null ? null : old.localShare().buckets));
        if (old != null) {
            time.execute(localShare().buckets::carryOver);
        }
    }

    private LocalShare createLocalShare(@Nullable Buckets old) {
        int instances = state.instances();
        return new LocalShare(instances, new Buckets(new RateParameters(params, instances), maxKeys, old, null));
    }

    private LocalShare localShare() {
        LocalShare current = Objects.requireNonNull(localShare.get());
        if (current.instances == state.instances()) {
            return current;
        }
        LocalShare next = createLocalShare(current.buckets);
        if (!localShare.compareAndSet(current, next)) {
            return localShare();
        }
        time.execute(next.buckets::carryOver);
        return next;
    }

    int keys() {
        return localShare().buckets.keys();
    }

    /** The refusal that {@link #request} would repeat without sending anything, or null. */
    @Nullable
    Grant cachedRefusal(@Nullable String key, int cost, long maxWait) {
        Refusal cached = refusals.peek(key);
        long now = params.now();
        if (cached == null || !cached.covers(cost, maxWait) || !cached.isValidAt(now)) {
            return null;
        }
        params.noteUse(now);
        return new Grant(
                params, new ReportedAllowance(cached.answer(), cached.receivedAt(), null), cost, now - cached.until());
    }

    PermitRequest request(@Nullable String key, int cost, long maxWait) {
        long now = params.now();
        params.noteUse(now);

        Ask ask = new Ask(limit, key, cost, cost * params.intervalAt(now), maxWait);
        Refusal cached = refusals.findOrExtend(ask, now);
        return new PermitRequest(ask, now, cached, cached != null && cached.isValidAt(now) ? null : state.take(ask));
    }

    /** One call's request, from the moment that it is sent. It ends with {@link #grant} or {@link #abandon}. */
    final class PermitRequest {
        private final Ask ask;
        private final long sentAt;
        private final @Nullable Refusal cached;
        private final @Nullable CompletableFuture<@Nullable Answer> sent;

        private PermitRequest(
                Ask ask, long sentAt, @Nullable Refusal cached, @Nullable CompletableFuture<@Nullable Answer> sent) {
            this.ask = ask;
            this.sentAt = sentAt;
            this.cached = cached;
            this.sent = sent;
        }

        long budget() {
            return state.budget();
        }

        /** A future that completes when the answer arrives, or null if there is nothing to wait for. */
        @Nullable
        CompletableFuture<@Nullable Void> signal() {
            return sent == null || sent.isDone() ? null : sent.<@Nullable Void>thenApply(answer -> null);
        }

        /** For a caller that has no driver. An interrupt does not end the wait, since that would bypass the limit. */
        Grant await(OnOutage onOutage) {
            if (sent != null) {
                sent.copy()
                        .completeOnTimeout(null, budget(), TimeUnit.NANOSECONDS)
                        .join();
            }
            return grant(onOutage, true);
        }

        /** Decides with what is known now. A missing answer is reported as overdue only if {@code budgetSpent}. */
        Grant grant(OnOutage onOutage, boolean budgetSpent) {
            if (budgetSpent) {
                reportIfOverdue();
            } else {
                scheduleOverdueCheck();
            }
            Answer answer = sent == null ? null : sent.getNow(null);
            long now = params.now();
            if (answer != null) {
                return answered(answer, now);
            }
            Grant local = unanswered(onOutage, now);
            if (local.at() < 0) {
                refundLateGrant();
                return local;
            }
            return sent == null
                    ? local
                    : new Grant(local.params(), new PendingAllowance(local.from(), this), local.cost(), local.at());
        }

        private Grant unanswered(OnOutage onOutage, long now) {
            if (cached != null && (sent == null || onOutage != OnOutage.ALLOW)) {
                return grant(cached.answer(), cached.receivedAt(), Math.min(-1, now - cached.until()), null);
            }
            return switch (onOutage) {
                case LOCAL -> {
                    long refusedFor = refusals.evictedRefusalNanos(ask, now);
                    yield refusedFor == 0
                            ? takeFromLocalShare()
                            : grant(new Answer(0, params.capacity, refusedFor, 0), now, -refusedFor, null);
                }
                case ALLOW -> grant(new Answer(0, 0, 0, 0), now, now, null);
                case DENY ->
                    grant(new Answer(0, params.capacity, OUTAGE_RETRY_NANOS, 0), now, -OUTAGE_RETRY_NANOS, null);
            };
        }

        private void reportIfOverdue() {
            if (sent != null && !sent.isDone()) {
                state.overdue(ask);
            }
        }

        /** A store that hangs must be noticed even if every caller stops waiting before the budget is spent. */
        @SuppressWarnings("FutureReturnValueIgnored") // It only cancels the timer.
        private void scheduleOverdueCheck() {
            if (sent != null && !sent.isDone()) {
                sent.thenRun(time.schedule(Math.max(0, sentAt + budget() - params.now()), this::reportIfOverdue));
            }
        }

        private Grant answered(Answer answer, long now) {
            if (answer.delay() < 0) {
                refusals.put(ask, answer, now);
                return grant(answer, now, answer.delay(), null);
            }
            if (cached != null) {
                refusals.remove(ask.key());
            }
            Grant mirrored = takeFromLocalShare();
            return grant(answer, now, now + answer.delay(), () -> {
                mirrored.refund();
                refundShared(answer);
            });
        }

        private Grant grant(Answer answer, long receivedAt, long at, @Nullable Runnable undo) {
            return new Grant(params, new ReportedAllowance(answer, receivedAt, undo), ask.cost(), at);
        }

        /** Takes at most the whole local share, so that a call that fits the shared limit can still succeed. */
        private Grant takeFromLocalShare() {
            Buckets own = localShare().buckets;
            return own.take(ask.key(), (int) Math.min(ask.cost(), own.params.capacity), ask.maxWait());
        }

        void abandon() {
            scheduleOverdueCheck();
            refundLateGrant();
        }

        @SuppressWarnings("FutureReturnValueIgnored") // A refund that is lost only makes the limit stricter.
        private void refundLateGrant() {
            if (sent != null) {
                sent.thenAccept(answer -> {
                    if (answer != null && answer.delay() >= 0) {
                        refundShared(answer);
                    }
                });
            }
        }

        private void refundShared(Answer granted) {
            state.refund(ask, granted);
            refusals.remove(ask.key());
        }
    }

    /** A local grant that was made while the shared answer was on its way, so that both may have taken permits. */
    private record PendingAllowance(Allowance local, PermitRequest request) implements Allowance {
        @Override
        public void refund(RateParameters params, int cost, long at) {
            local.refund(params, cost, at);
            request.refundLateGrant();
        }

        @Override
        public double used(RateParameters params, long now) {
            return local.used(params, now);
        }

        @Override
        public long restoredIn(RateParameters params, long now) {
            return local.restoredIn(params, now);
        }
    }

    /** A key's permits as the store reported them, or as they are assumed during an outage. */
    private record ReportedAllowance(
            Answer answer, long receivedAt, @Nullable Runnable undo) implements Allowance {
        @Override
        public void refund(RateParameters params, int cost, long at) {
            if (undo != null) {
                undo.run();
            }
        }

        @Override
        public double used(RateParameters params, long now) {
            return (double) answer.used();
        }

        @Override
        public long restoredIn(RateParameters params, long now) {
            return Math.max(0, receivedAt + answer.restoredIn() - now);
        }
    }
}
