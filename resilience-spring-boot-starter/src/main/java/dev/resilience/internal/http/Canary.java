package dev.resilience.internal.http;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Per;
import dev.resilience.core.spi.settings.Percent;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.core.spi.settings.SettingValue;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;

/**
 * Hashes each caller to a fixed point between 0% and 100%, so that raising the share keeps all callers who were already
 * included.
 */
final class Canary extends LiveSettings<CanarySettings> {
    private static final long FNV_OFFSET_BASIS = 0xcbf29ce484222325L;
    private static final long FNV_PRIME = 0x100000001b3L;

    final String name;
    private final long seed;
    private final CallerChecks checks;

    private final Variant stable = new Variant("stable", new Timing(), new Timing());
    private final Variant canary = new Variant("canary", new Timing(), new Timing());

    private record Variant(String name, Timing successes, Timing failures) {}

    private record Timing(LongAdder count, LongAdder nanos) {
        Timing() {
            this(new LongAdder(), new LongAdder());
        }
    }

    Canary(Engine engine, CallerChecks checks, String name, Map<String, SettingValue> stated) {
        super(engine::publish, "http.canaries." + name, new Schema<>(CanarySettings.class), stated);
        this.name = name;
        this.checks = checks;
        seed = hash(FNV_OFFSET_BASIS, Names.squash(name) + "/");
    }

    boolean includes(RequestState request) {
        CanarySettings settings = settings();
        Percent share = settings.share();
        if (share == null || share.value() == 0) {
            return share == null && settings.include().contains(request);
        }
        String key = switch (settings.per().source()) {
            case TENANT -> request.tenant();
            case HEADER -> request.header(settings.per().detail());
            case USER -> request.user();
            default -> null;
        };
        // The top 53 bits make a fraction from 0 to 1. All versions must compute it alike, or callers change sides.
        long point = new SplittableRandom(hash(seed, key != null ? key : request.ip())).nextLong() >>> 11;
        return point * 0x1p-53 * 100 < share.value() || settings.include().contains(request);
    }

    /** FNV-1a, which is the same on every instance. */
    private static long hash(long start, String text) {
        long hash = start;
        for (int i = 0; i < text.length(); i++) {
            hash = (hash ^ text.charAt(i)) * FNV_PRIME;
        }
        return hash;
    }

    @Override
    protected void check(CanarySettings next) {
        checks.checkList(key() + ".include", next.include());
        // The default needs no check: it is the user if one is known, and otherwise the address.
        if (stated().containsKey("per")) {
            checks.checkPer(next.per());
        }
    }

    @Override
    protected void checkRequest(CanarySettings next) {
        next.include().checkNamesIfChanged(settings().include(), key() + ".include");
    }

    boolean needsTenant() {
        return settings().per().source() == Per.Source.TENANT
                || settings().include().namesTenants();
    }

    void record(boolean inCanary, boolean failed, long nanos) {
        Variant variant = inCanary ? canary : stable;
        Timing timing = failed ? variant.failures : variant.successes;
        timing.count.increment();
        timing.nanos.add(nanos);
    }

    void bindTo(MeterRegistry meters) {
        for (Variant variant : List.of(stable, canary)) {
            register(meters, variant.name, "success", variant.successes);
            register(meters, variant.name, "failure", variant.failures);
        }
    }

    private void register(MeterRegistry meters, String variant, String outcome, Timing timing) {
        FunctionTimer.builder(
                        "resilience.canary.requests",
                        timing,
                        each -> each.count.sum(),
                        each -> each.nanos.doubleValue(),
                        TimeUnit.NANOSECONDS)
                .tags("kind", "canaries", "name", name, "variant", variant, "outcome", outcome)
                .register(meters);
    }
}
