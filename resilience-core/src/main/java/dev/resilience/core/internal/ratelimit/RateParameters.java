package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.Algorithm;
import dev.resilience.core.TimeSource;

/** The parameters and the clock that all buckets of one rate use. Times are nanoseconds since the limit began. */
final class RateParameters {
    /** A cold bucket starts at this share of its rate. */
    private static final double COLD_RATE_FACTOR = 1.0 / 3;

    /** Calls at the cold rate are three intervals apart, so only a longer gap makes a limit cold again. */
    private static final int MIN_IDLE_INTERVALS = 4;

    final Algorithm algorithm;
    final int count;
    final long period;

    /** The emission interval: the period divided by the count. */
    final long interval;

    /** The maximum number of permits in use at once. */
    final long capacity;

    /** Whether the capacity limits a leaky bucket's queue, as max-wait always does. */
    final boolean boundedQueue;

    private final TimeSource time;
    private final long origin;
    private final long warmUp;
    private volatile long warmingSince;
    private volatile long lastUse = Long.MIN_VALUE / 2;

    RateParameters(RateLimitSettings settings, Rate rate, TimeSource time, long origin) {
        this.time = time;
        this.origin = origin;
        algorithm = settings.algorithm();
        count = rate.count();
        period = rate.period().toNanos();
        interval = period / count;
        warmUp = settings.warmUp().toNanos();
        Integer burst = settings.burst();
        boundedQueue = burst != null && algorithm == Algorithm.LEAKY_BUCKET;
        if (burst != null) {
            // A tier's burst lasts as long as the base rate's does.
            double burstNanos = (double) burst
                    * settings.rate().period().toNanos()
                    / settings.rate().count();
            capacity = Math.max(1, Math.round(burstNanos * count / period));
        } else if (algorithm == Algorithm.LEAKY_BUCKET) {
            capacity = Math.max(count, settings.maxWait().toNanos() / interval + 1);
        } else {
            capacity = count;
        }
    }

    /** One instance's share of a rate. */
    RateParameters(RateParameters whole, int instances) {
        time = whole.time;
        origin = whole.origin;
        algorithm = whole.algorithm;
        warmUp = whole.warmUp;
        boundedQueue = whole.boundedQueue;
        count = Math.max(1, whole.count / instances);
        capacity = Math.max(1, whole.capacity / instances);
        interval = Math.min(whole.interval, (long) RateLimitSettings.MAX_REFILL_NANOS / instances) * instances;
        period = whole.count < instances ? interval : whole.period;
    }

    long now() {
        return time.nanos() - origin;
    }

    /** Records a call. A limit that has been idle for a whole warm-up period is cold again. */
    void noteUse(long now) {
        if (warmUp > 0) {
            if (now - lastUse > Math.max(warmUp, MIN_IDLE_INTERVALS * interval)) {
                warmingSince = now;
            }
            lastUse = now;
        }
    }

    /** The emission interval at this moment, which is longer during warm-up. */
    long intervalAt(long now) {
        long warmed = warmUp == 0 ? 0 : Math.max(0, now - warmingSince);
        return warmed >= warmUp
                ? interval
                : (long) (interval / (COLD_RATE_FACTOR + (1 - COLD_RATE_FACTOR) * warmed / warmUp));
    }

    /** Keeps the progress of the warm-up when the settings change. */
    void inheritWarmUp(RateParameters old) {
        warmingSince = old.warmingSince;
        lastUse = old.lastUse;
    }
}
