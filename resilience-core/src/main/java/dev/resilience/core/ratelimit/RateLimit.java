package dev.resilience.core.ratelimit;

import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Decision;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.internal.HandlerRefusal;
import dev.resilience.core.internal.Keys;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Policy;
import dev.resilience.core.internal.Quota;
import dev.resilience.core.internal.Request;
import dev.resilience.core.internal.SharedState;
import dev.resilience.core.internal.Site;
import dev.resilience.core.settings.Mode;
import dev.resilience.core.settings.Rate;
import dev.resilience.core.settings.Schema;
import dev.resilience.core.settings.SettingsException;
import dev.resilience.core.settings.Stated;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** A rate limit. Several on one call are asked in turn. Each gives its permits back if a later guard refuses. */
public final class RateLimit extends NamedPolicy<RateLimitSettings> implements Limiter {
    private static final Schema<RateLimitSettings> SCHEMA = new Schema<>(RateLimitSettings.class);

    private record Tables(Buckets base, Map<String, Buckets> tiers) {}

    private final LongAdder admitted = counter("admitted");
    private final LongAdder refused = counter("refused");
    private final LongAdder shadowed = counter("shadowed");
    private final long origin;
    private volatile Tables tables;

    public RateLimit(Engine engine, String name, Map<String, Stated> stated) {
        super(engine, Kind.RATE_LIMIT, name, SCHEMA, stated);
        origin = engine.time().nanos();
        tables = tables(settings(), null);
    }

    private Tables tables(RateLimitSettings settings, @Nullable Tables old) {
        Map<String, Buckets> tiers = new HashMap<>();
        settings.tiers()
                .forEach((tier, rate) ->
                        tiers.put(tier, buckets(settings, tier, rate, old == null ? null : old.tiers.get(tier))));
        return new Tables(buckets(settings, "", settings.rate(), old == null ? null : old.base), tiers);
    }

    private Buckets buckets(RateLimitSettings settings, String tier, Rate rate, @Nullable Buckets old) {
        Rule rule = new Rule(settings, rate, engine.time(), origin);
        SharedBuckets elsewhere = settings.shared()
                ? new SharedBuckets(
                        sharedState(),
                        name(),
                        tier,
                        rule,
                        engine.time(),
                        settings.maxKeys(),
                        old == null ? null : old.elsewhere)
                : null;
        return new Buckets(rule, settings.maxKeys(), old, elsewhere);
    }

    private SharedState sharedState() {
        try {
            return engine.sharedState();
        } catch (IllegalArgumentException e) {
            throw new SettingsException(List.of(key() + ".shared: " + e.getMessage()));
        }
    }

    @Override
    protected void check(RateLimitSettings next) {
        if (next.shared()) {
            sharedState();
        }
    }

    @Override
    protected void apply(RateLimitSettings next) {
        if (!arithmetic(next).equals(arithmetic(settings()))) {
            Tables changed = tables(next, tables);
            tables = changed;
            changed.base.carryOver();
            changed.tiers.values().forEach(Buckets::carryOver);
        }
    }

    private static List<@Nullable Object> arithmetic(RateLimitSettings of) {
        return Arrays.asList(
                of.rate(),
                of.algorithm(),
                of.burst(),
                of.maxWait(),
                of.warmUp(),
                of.tiers(),
                of.maxKeys(),
                of.shared());
    }

    /**
     * Limits with a key come first, so that one caller's flood is refused before it fills a queue that all callers
     * share. In each group those that wait come first, so that the others judge the call when it really goes.
     *
     * <p>Ahead of them all, a shared limit repeats the refusals that it remembers. Else a flood would take permits from
     * the limits before it, and give them back, with two trips to Redis each.
     */
    @Override
    public List<Policy.Placed> bind(RateLimitSettings own, Site site) {
        Function<Call, @Nullable String> key = Keys.compile(own.per(), site, engine.host());
        ToIntFunction<Call> cost = site.cost(own.cost());
        int place = (own.per() == null ? 2 : 0) + (own.maxWait().isZero() ? 1 : 0);
        Policy ask = call ->
                settings().mode() == Mode.OFF ? Decision.PASS : acquire(call, key.apply(call), cost.applyAsInt(call));
        Policy recall = call -> settings().mode() == Mode.ENFORCE
                ? recall(call, key.apply(call), cost.applyAsInt(call))
                : Decision.PASS;
        Policy.Placed asking = new Policy.Placed(kind(), 4 + place, ask);
        return own.shared() ? List.of(asking, new Policy.Placed(kind(), place, recall)) : List.of(asking);
    }

    private Decision recall(Call call, @Nullable String key, int cost) {
        Buckets buckets = bucketsFor(call);
        long maxWait = call.limitWait(settings().maxWait().toNanos());
        Grant refusal = buckets.elsewhere == null || cost > buckets.rule.capacity
                ? null
                : buckets.elsewhere.recall(key, cost, maxWait);
        return refusal == null ? Decision.PASS : decide(call, refusal, maxWait);
    }

    private Decision acquire(Call call, @Nullable String key, int cost) {
        if (isFree(cost)) {
            return Decision.PASS;
        }
        RateLimitSettings settings = settings();
        Buckets buckets = bucketsFor(call);
        Rule rule = buckets.rule;
        if (cost > rule.capacity) {
            return deny(0);
        }
        long maxWait = call.limitWait(settings.maxWait().toNanos());
        return buckets.elsewhere == null
                ? decide(call, buckets.take(key, cost, maxWait), maxWait)
                : await(call, buckets.elsewhere.ask(key, cost, maxWait), maxWait);
    }

    private Decision await(Call call, SharedBuckets.Question question, long maxWait) {
        CompletableFuture<@Nullable Void> signal = question.signal();
        if (signal == null) {
            return decide(call, question.grant(settings().onOutage(), false), maxWait);
        }
        long patience = call.limitWait(question.budget());
        return new Decision.Wait(
                patience,
                signal,
                () -> decide(call, question.grant(settings().onOutage(), patience == question.budget()), maxWait),
                () -> {
                    question.abandon();
                    return refuse(refused, new RateLimitedException(name(), question.budget()));
                });
    }

    private void report(Grant grant, Quota.Observer observer) {
        Rule rule = grant.rule();
        boolean denied = grant.at() < 0;
        long left = denied
                ? 0
                : Math.max(0, rule.capacity - (long) Math.ceil(grant.from().used(rule)));
        if (denied || left < observer.fewestLeft()) {
            observer.observe(new Quota(
                    name(),
                    rule.count,
                    rule.period,
                    left,
                    denied ? -grant.at() : grant.from().restoredIn(rule)));
        }
    }

    private Decision decide(Call call, Grant grant, long maxWait) {
        if (call.target() instanceof Quota.Observer observer && settings().mode() == Mode.ENFORCE) {
            report(grant, observer);
        }
        if (grant.at() < 0) {
            return deny(-grant.at());
        }
        if (call.target() instanceof Request) {
            HandlerRefusal.listen(call);
        }
        long wait = maxWait == 0 || settings().mode() == Mode.SHADOW
                ? 0
                : grant.at() - grant.rule().now();
        if (wait <= 0) {
            return admit(grant);
        }
        return new Decision.Wait(wait, () -> admit(grant), () -> {
            grant.refund();
            return refuse(refused, new RateLimitedException(name(), wait));
        });
    }

    private Buckets bucketsFor(Call call) {
        Tables now = tables;
        Request request = now.tiers.isEmpty() ? null : call.request();
        return request == null ? now.base : now.tiers.getOrDefault(request.tier(), now.base);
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

    private Decision deny(long retryAfter) {
        if (settings().mode() == Mode.SHADOW) {
            shadowed.increment();
            return Decision.PASS;
        }
        return refuse(refused, new RateLimitedException(name(), retryAfter));
    }

    @Override
    public boolean tryAcquire(@Nullable Object key, int cost) {
        Mode mode = settings().mode();
        if (mode == Mode.OFF || isFree(cost)) {
            return true;
        }
        Buckets buckets = tables.base;
        String text = Keys.text(key);
        long at = -1;
        if (cost <= buckets.rule.capacity && buckets.elsewhere != null) {
            at = buckets.elsewhere
                    .ask(text, cost, 0)
                    .await(settings().onOutage())
                    .at();
        } else if (cost <= buckets.rule.capacity) {
            Bucket bucket = buckets.get(text); // Buckets.take would allocate a grant.
            while ((at = bucket.take(buckets.rule, cost, 0)) == Bucket.RETIRED) {
                buckets.forget(text, bucket);
                bucket = buckets.get(text);
            }
        }
        (at >= 0 ? admitted : mode == Mode.SHADOW ? shadowed : refused).increment();
        return at >= 0 || mode == Mode.SHADOW;
    }

    /** {@code used} is for calls with no key, and a shared limit has none. */
    @Override
    public Map<String, Object> state() {
        Tables now = tables;
        Map<String, Object> state = new LinkedHashMap<>();
        state.put("capacity", now.base.rule.capacity);
        if (now.base.elsewhere == null) {
            state.put("used", (long) Math.ceil(now.base.get(null).used(now.base.rule)));
        }
        state.put(
                "keys",
                now.base.keys()
                        + now.tiers.values().stream().mapToInt(Buckets::keys).sum());
        return state;
    }
}
