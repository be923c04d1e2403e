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
import java.util.stream.Stream;

/**
 * Hashes each caller to a fixed point between 0% and 100%, so that raising the share keeps all callers who were already
 * included.
 */
final class Canary extends LiveSettings<CanarySettings> {
    final String name;
    private final long seed;
    private final CallerChecks checks;

    /** By variant, then by outcome. */
    private final List<Timing> timings = Stream.generate(Timing::new).limit(4).toList();

    private record Timing(LongAdder count, LongAdder nanos) {
        Timing() {
            this(new LongAdder(), new LongAdder());
        }
    }

    Canary(Engine engine, CallerChecks checks, String name, Map<String, SettingValue> stated) {
        super(engine::publish, "http.canaries." + name, new Schema<>(CanarySettings.class), stated);
        this.name = name;
        this.checks = checks;
        seed = hash(0xcbf29ce484222325L, Names.squash(name) + "/");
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
        long point = new SplittableRandom(hash(seed, key != null ? key : request.ip())).nextLong() >>> 11;
        return point * 0x1p-53 * 100 < share.value() || settings.include().contains(request);
    }

    /** FNV-1a, which is the same on every instance. */
    private static long hash(long start, String text) {
        long hash = start;
        for (int i = 0; i < text.length(); i++) {
            hash = (hash ^ text.charAt(i)) * 0x100000001b3L;
        }
        return hash;
    }

    @Override
    protected void check(CanarySettings next) {
        checks.list(key() + ".include", next.include());
        // The default needs no check: it is the user if one is known, and otherwise the address.
        if (stated().containsKey("per")) {
            checks.per(next.per());
        }
    }

    @Override
    protected void checkRequest(CanarySettings next) {
        if (!next.include().toString().equals(settings().include().toString())) {
            next.include().checkOneNameEach(key() + ".include");
        }
    }

    boolean needsTenant() {
        return settings().per().source() == Per.Source.TENANT
                || settings().include().namesTenants();
    }

    void record(boolean inCanary, boolean failed, long nanos) {
        Timing timing = timings.get((inCanary ? 2 : 0) + (failed ? 1 : 0));
        timing.count.increment();
        timing.nanos.add(nanos);
    }

    void bindTo(MeterRegistry meters) {
        for (int i = 0; i < timings.size(); i++) {
            FunctionTimer.builder(
                            "resilience.canary.requests",
                            timings.get(i),
                            timing -> timing.count.sum(),
                            timing -> timing.nanos.doubleValue(),
                            TimeUnit.NANOSECONDS)
                    .tags("kind", "canaries", "name", name, "variant", i < 2 ? "stable" : "canary")
                    .tag("outcome", i % 2 == 0 ? "success" : "failure")
                    .register(meters);
        }
    }
}
