package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Request;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One limit's buckets under one version of its settings: those of its own rate, of each tier and of each override. */
final class LimitTables {
    /** Creates the buckets of one rate, which take over the use of the {@code old} ones. */
    interface Factory {
        Buckets create(String tier, Rate rate, int maxKeys, @Nullable Buckets old);
    }

    final Buckets base;
    private final Map<String, Buckets> tiers = new HashMap<>();
    private final Map<String, Buckets> overrides = new HashMap<>();
    private final Map<String, Rate> overrideRates;
    private final List<@Nullable Object> shape;

    /**
     * Buckets whose numbers have not changed are kept, so a new override does not copy a table of many keys. An override
     * has the base rate's place in a shared store, which therefore carries its key's use over by itself.
     */
    LimitTables(
            RateLimitSettings settings, Map<String, Rate> overrideRates, Factory factory, @Nullable LimitTables old) {
        this.overrideRates = overrideRates;
        shape = Arrays.asList(
                settings.rate(),
                settings.algorithm(),
                settings.burst(),
                settings.maxWait(),
                settings.warmUp(),
                settings.tiers(),
                settings.maxKeys(),
                settings.shared());
        LimitTables kept = old != null && old.shape.equals(shape) ? old : null;
        if (kept != null) {
            base = kept.base;
            tiers.putAll(kept.tiers);
        } else {
            base = factory.create("", settings.rate(), settings.maxKeys(), old == null ? null : old.base);
            settings.tiers()
                    .forEach((tier, rate) -> tiers.put(
                            tier,
                            factory.create(tier, rate, settings.maxKeys(), old == null ? null : old.tiers.get(tier))));
        }
        overrideRates.forEach((key, rate) -> {
            Buckets before = old == null ? null : old.overrides.get(key);
            boolean same = kept != null && rate.equals(kept.overrideRates.get(key));
            Buckets own = same && before != null ? before : factory.create("", rate, 1, before);
            if (old != null && before == null) {
                own.params.inheritWarmUp(old.base.params);
                own.raiseUse(
                        key,
                        old.ordinary().mapToDouble(each -> each.used(key)).max().orElse(0));
            }
            overrides.put(key, own);
        });
        if (old != null) {
            old.overrides.forEach((key, ended) -> {
                if (!overrides.containsKey(key)) {
                    ordinary().forEach(each -> each.raiseUse(key, ended.used(key)));
                }
            });
        }
    }

    private Stream<Buckets> ordinary() {
        return Stream.concat(Stream.of(base), tiers.values().stream());
    }

    private Stream<Buckets> all() {
        return Stream.concat(ordinary(), overrides.values().stream());
    }

    /** Copies the use of every key from the old tables. Calls may already be using these meanwhile. */
    void carryOver() {
        all().forEach(Buckets::carryOver);
    }

    /** An override outranks a tier. */
    Buckets of(@Nullable String key, @Nullable Call call) {
        Buckets own = key == null || overrides.isEmpty() ? null : overrides.get(key);
        if (own != null) {
            return own;
        }
        Request request = call == null || tiers.isEmpty() ? null : call.request();
        return request == null ? base : tiers.getOrDefault(request.tier(), base);
    }

    int keys() {
        return all().mapToInt(Buckets::keys).sum();
    }
}
