package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Keys;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.Quota;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.SharedState;
import dev.resilience.core.spi.settings.Mode;
import dev.resilience.core.spi.settings.SettingsException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A rate limit. If a call has several, they are asked in order, and each refunds its permits if a later guard refuses.
 */
public final class RateLimitGuard extends NamedGuard<RateLimitSettings> implements Limiter {

    /** The first offsets are for the checks of cached refusals: with and without a key, waiting and not. */
    private static final int CACHED_REFUSAL_OFFSETS = 4;

    private final LongAdder admitted = counter("admitted");
    private final LongAdder refused = counter("refused");
    private final long origin;
    private volatile LimitTables tables;

    private RateLimitGuard(GuardKind.Definition definition) {
        super(definition);
        origin = engine.time().nanos();
        tables = tables(settings(), null);
    }

    private LimitTables tables(RateLimitSettings settings, @Nullable LimitTables old) {
        return new LimitTables(
                settings,
                overrides(settings),
                (tier, rate, maxKeys, before) -> buckets(settings, tier, rate, maxKeys, before),
                old);
    }

    private Map<String, Rate> overrides(RateLimitSettings settings) {
        try {
            return Overrides.byKey(settings, engine.host());
        } catch (IllegalArgumentException e) {
            throw new SettingsException(List.of(key() + ".overrides: " + e.getMessage()));
        }
    }

    private Buckets buckets(RateLimitSettings settings, String tier, Rate rate, int maxKeys, @Nullable Buckets old) {
        RateParameters params = new RateParameters(settings, rate, engine.time(), origin);
        SharedBuckets shared = settings.shared()
                ? new SharedBuckets(
                        sharedState(), name(), tier, params, engine.time(), maxKeys, old == null ? null : old.shared)
                : null;
        return new Buckets(params, maxKeys, old, shared);
    }

    private SharedState sharedState() {
        try {
            return engine.host().sharedState();
        } catch (IllegalArgumentException e) {
            throw new SettingsException(List.of(key() + ".shared: " + e.getMessage()));
        }
    }

    @Override
    protected void check(RateLimitSettings next) {
        overrides(next);
        if (next.shared()) {
            sharedState();
        }
    }

    @Override
    protected void apply(RateLimitSettings next) {
        LimitTables changed = tables(next, tables);
        tables = changed;
        changed.carryOver();
    }

    /**
     * Limits with a key come first, so that one caller's flood is refused before it fills a queue that all callers
     * share. In each group, limits that wait come first, so that the others count the call at the time when it really
     * runs.
     *
     * <p>Before all of them, each shared limit checks its cached refusals. Otherwise a flood would take permits from
     * earlier limits and return them, with two round trips to Redis each time.
     */
    @Override
    protected List<Policy.Placed> policies(RateLimitSettings own, CallSite site) {
        Function<Call, @Nullable String> key = Keys.compile(own.per(), site, engine.host());
        ToIntFunction<Call> cost = site.cost(own.cost());
        int offset = (own.per() == null ? 2 : 0) + (own.maxWait().isZero() ? 1 : 0);
        Policy acquire = call -> acquire(call, key.apply(call), cost.applyAsInt(call));
        Policy cachedRefusal = call ->
                enforcer.isEnforcing() ? cachedRefusal(call, key.apply(call), cost.applyAsInt(call)) : Decision.PASS;
        Policy.Placed acquiring = new Policy.Placed(Kind.RATE_LIMIT, CACHED_REFUSAL_OFFSETS + offset, acquire);
        return own.shared()
                ? List.of(acquiring, new Policy.Placed(Kind.RATE_LIMIT, offset, cachedRefusal))
                : List.of(acquiring);
    }

    private Decision cachedRefusal(Call call, @Nullable String key, int cost) {
        Buckets buckets = tables.of(key, call);
        long maxWait = call.limitWait(settings().maxWait().toNanos());
        Grant refusal = buckets.shared == null || cost > buckets.params.capacity
                ? null
                : buckets.shared.cachedRefusal(key, cost, maxWait);
        return refusal == null ? Decision.PASS : decide(call, refusal, maxWait);
    }

    private Decision acquire(Call call, @Nullable String key, int cost) {
        if (isFree(cost)) {
            return Decision.PASS;
        }
        RateLimitSettings settings = settings();
        Buckets buckets = tables.of(key, call);
        RateParameters params = buckets.params;
        if (cost > params.capacity) {
            return refuseFor(0);
        }
        long maxWait = call.limitWait(settings.maxWait().toNanos());
        if (buckets.shared != null) {
            return await(call, buckets.shared.request(key, cost, maxWait), maxWait);
        }
        Grant grant = buckets.take(key, cost, maxWait);
        if (maxWait == 0 && grant.at() >= 0) { // A call that may not wait is granted for the present moment.
            CallState.of(call).setAdmissionTime(origin + grant.at());
        }
        return decide(call, grant, maxWait);
    }

    private Decision await(Call call, SharedBuckets.PermitRequest request, long maxWait) {
        CompletableFuture<@Nullable Void> signal = request.signal();
        if (signal == null) {
            return decide(call, request.grant(settings().onOutage(), false), maxWait);
        }
        long timeout = call.limitWait(request.budget());
        return new Decision.Wait(
                timeout,
                signal,
                () -> decide(call, request.grant(settings().onOutage(), timeout == request.budget()), maxWait),
                () -> {
                    request.abandon();
                    return refuse(refused, new RateLimitedException(name(), request.budget()));
                });
    }

    private void reportQuota(Grant grant, long maxWait, Quota.Observer observer) {
        RateParameters params = grant.params();
        if (grant.at() < 0) {
            observer.observe(new Quota(name(), params.count, params.period, 0, -grant.at()));
            return;
        }
        long now = maxWait == 0 ? grant.at() : params.now();
        long left = Math.max(0, params.capacity - (long) Math.ceil(grant.from().used(params, now)));
        if (left < observer.fewestLeft()) {
            observer.observe(new Quota(
                    name(), params.count, params.period, left, grant.from().restoredIn(params, now)));
        }
    }

    private Decision decide(Call call, Grant grant, long maxWait) {
        Request requester = call.target() instanceof Request own ? own : call.request();
        if (requester instanceof Quota.Observer observer && enforcer.isEnforcing()) {
            reportQuota(grant, maxWait, observer);
        }
        if (grant.at() < 0) {
            return refuseFor(-grant.at());
        }
        long wait = maxWait == 0 || !enforcer.isEnforcing()
                ? 0
                : grant.at() - grant.params().now();
        if (wait <= 0) {
            return admit(grant);
        }
        return new Decision.Wait(wait, () -> admit(grant), () -> {
            grant.refund();
            return refuse(refused, new RateLimitedException(name(), wait));
        });
    }

    private boolean isFree(int cost) {
        if (cost < 0) {
            throw new IllegalArgumentException(
                    "The cost of a call to " + key() + " is " + cost + ". It cannot be negative.");
        }
        return cost == 0;
    }

    private Decision admit(Grant grant) {
        admitted.increment();
        return grant;
    }

    private Decision refuseFor(long retryAfter) {
        return refuse(refused, new RateLimitedException(name(), retryAfter));
    }

    @Override
    public boolean tryAcquire(@Nullable Object key, int cost) {
        if (mode() == Mode.OFF || isFree(cost)) {
            return true;
        }
        String text = Keys.text(key);
        Buckets buckets = tables.of(text, null);
        long at = -1;
        if (cost <= buckets.params.capacity && buckets.shared != null) {
            at = buckets.shared
                    .request(text, cost, 0)
                    .await(settings().onOutage())
                    .at();
        } else if (cost <= buckets.params.capacity) {
            Bucket bucket = buckets.get(text); // Buckets.take would allocate a grant.
            while ((at = bucket.take(buckets.params, cost, 0)) == Bucket.RETIRED) {
                buckets.removeRetired(text, bucket);
                bucket = buckets.get(text);
            }
        }
        if (at < 0) {
            return !enforcer.refuses(refused);
        }
        admitted.increment();
        return true;
    }

    /** The entry {@code used} counts the calls with no key. A shared limit does not report it. */
    @Override
    public Map<String, Object> state() {
        LimitTables now = tables;
        Map<String, Object> state = new LinkedHashMap<>();
        state.put("capacity", now.base.params.capacity);
        if (now.base.shared == null) {
            state.put("used", (long) Math.ceil(now.base.get(null).used(now.base.params)));
        }
        state.put("keys", now.keys());
        return state;
    }

    /** Makes this kind known to the engine. */
    public static final class Registration extends GuardKind {
        public Registration() {
            super(Kind.RATE_LIMIT.key(), RateLimitSettings.class, RateLimitGuard::new);
        }
    }
}
