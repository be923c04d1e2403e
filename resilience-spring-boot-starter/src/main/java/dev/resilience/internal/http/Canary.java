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
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** Puts each caller at a fixed point between 0% and 100%, so that a larger share keeps everyone who was in a smaller. */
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

    boolean includes(RequestState visit) {
        CanarySettings settings = settings();
        Percent share = settings.share();
        if (share == null || share.value() == 0) {
            return share == null && settings.include().contains(visit);
        }
        String key = switch (settings.per().source()) {
            case TENANT -> visit.tenant();
            case HEADER -> visit.header(settings.per().detail());
            case USER -> visit.user();
            default -> null;
        };
        long point = new java.util.SplittableRandom(hash(seed, key != null ? key : visit.ip())).nextLong() >>> 11;
        return point * 0x1p-53 * 100 < share.value() || settings.include().contains(visit);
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
        // The default is the user where there are users, and else the address.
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
