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
    /** The settings that the base and tier buckets depend on. */
    private final List<@Nullable Object> bucketSettings;

    /**
     * Buckets whose settings have not changed are kept, so a new override does not copy a table of many keys. In a
     * shared store, an override uses the same entry as the base rate, so the store carries the key's use over by
     * itself.
     */
    LimitTables(
            RateLimitSettings settings, Map<String, Rate> overrideRates, Factory factory, @Nullable LimitTables old) {
        this.overrideRates = overrideRates;
        bucketSettings = Arrays.asList(
                settings.rate(),
                settings.algorithm(),
                settings.burst(),
                settings.maxWait(),
                settings.warmUp(),
                settings.tiers(),
                settings.maxKeys(),
                settings.shared());
        LimitTables kept = old != null && old.bucketSettings.equals(bucketSettings) ? old : null;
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
                        old.baseAndTiers()
                                .mapToDouble(each -> each.used(key))
                                .max()
                                .orElse(0));
            }
            overrides.put(key, own);
        });
        if (old != null) {
            old.overrides.forEach((key, ended) -> {
                if (!overrides.containsKey(key)) {
                    baseAndTiers().forEach(each -> each.raiseUse(key, ended.used(key)));
                }
            });
        }
    }

    private Stream<Buckets> baseAndTiers() {
        return Stream.concat(Stream.of(base), tiers.values().stream());
    }

    private Stream<Buckets> all() {
        return Stream.concat(baseAndTiers(), overrides.values().stream());
    }

    /** Copies the use of every key from the old tables. Calls may already be using these meanwhile. */
    void carryOver() {
        all().forEach(Buckets::carryOver);
    }

    /** The buckets for this call. An override takes precedence over a tier. */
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
