package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.Algorithm;
import dev.resilience.core.spi.settings.Checks;
import dev.resilience.core.spi.settings.GuardSettings;
import dev.resilience.core.spi.settings.Mode;
import dev.resilience.core.spi.settings.Per;
import dev.resilience.core.spi.settings.Setting;
import dev.resilience.core.spi.settings.Values;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a rate limit.
 *
 * @param rate a count and a period, such as 100/s or 5/10s
 * @param algorithm how calls are counted
 * @param burst how much a token bucket holds (by default the rate's count), or the longest queue of a leaky bucket
 * @param per ip, user, tenant, route, header:name or an expression: what gets an allowance of its own
 * @param cost an expression for how many permits a call takes
 * @param maxWait how long a call may wait for a permit; a leaky bucket must state it
 * @param warmUp how long a cold bucket takes to go from a third of its rate to all of it
 * @param tiers other rates, for the tenants of these tiers
 * @param overrides other rates, for single keys
 * @param maxKeys how many keys get state of their own; the use of more is kept in a summary of bounded size
 * @param shared whether the limit holds across all instances, through Redis
 * @param onOutage what a shared limit does without Redis: local (this instance's share of the rate), allow or deny
 * @param fallback a method of the same bean, or bean#method, that serves for any failure or refusal
 * @param mode enforce, shadow (only count) or off
 * @param pointcut an AspectJ expression for more methods to guard
 * @param standalone whether only code uses this guard
 */
public record RateLimitSettings(
        @Setting(required = "100/s") Rate rate,
        @Setting("token-bucket") Algorithm algorithm,
        @Nullable Integer burst,
        @Setting(fixed = true) @Nullable Per per,
        @Setting(perMethod = true) @Nullable String cost,
        @Setting("0") Duration maxWait,
        @Setting("0") Duration warmUp,
        Map<String, Rate> tiers,
        @Setting(exactNames = true) Map<String, Rate> overrides,
        @Setting("100000") int maxKeys,
        @Setting(value = "false", fixed = true) boolean shared,
        @Setting("local") OnOutage onOutage,
        @Setting(perMethod = true) @Nullable String fallback,
        @Setting("enforce") Mode mode,
        @Setting(fixed = true) @Nullable String pointcut,
        @Setting(value = "false", fixed = true) boolean standalone)
        implements GuardSettings {
    /** Fifty years, which keeps all arithmetic on nanoseconds far from overflow. */
    static final double MAX_REFILL_NANOS = 1.6e18;

    private static final int MAX_OVERRIDES = 1000;

    public enum OnOutage {
        LOCAL,
        ALLOW,
        DENY
    }

    public RateLimitSettings {
        algorithm = algorithm == Algorithm.DEFAULT ? Algorithm.TOKEN_BUCKET : algorithm;
        boolean bucket = algorithm == Algorithm.TOKEN_BUCKET || algorithm == Algorithm.LEAKY_BUCKET;
        new Checks()
                .atLeastOne("burst", burst)
                .atLeastOne("max-keys", maxKeys)
                .that(
                        overrides.size() <= MAX_OVERRIDES,
                        "a limit has at most " + MAX_OVERRIDES + " overrides. Remove some, or use tiers.")
                .that(
                        bucket || (burst == null && warmUp.isZero()),
                        "a " + Values.format(algorithm)
                                + " has no burst or warm-up. Remove them, or use a token-bucket.")
                .that(
                        algorithm != Algorithm.LEAKY_BUCKET || !maxWait.isZero(),
                        "a leaky bucket makes calls wait, so it must state max-wait, such as 2s.")
                .that(
                        burst == null
                                || (double) burst / rate.count() * rate.period().toNanos() < MAX_REFILL_NANOS,
                        "burst " + burst + " would take over 50 years to refill at " + rate + ". Lower it.")
                .done();
    }
}
