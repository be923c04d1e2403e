package dev.resilience.benchmarks.calls;

import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeExecutor;
import dev.failsafe.Timeout;
import dev.resilience.core.Deadline;
import dev.resilience.core.DirectBreaker;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.Resilience;
import io.github.bucket4j.Bucket;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import io.github.resilience4j.ratelimiter.RateLimiter;
import io.github.resilience4j.ratelimiter.RateLimiterConfig;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Each library's own API, with no Spring. */
@State(Scope.Benchmark)
public class Core {
    static final int PLENTY = 1_000_000_000;
    private static final String DONE = "done";

    private final Resilience resilience = Resilience.create();
    private final AtomicLong floor = new AtomicLong();
    private final Limiter open = limiter("open", PLENTY + "/s");
    private final Limiter spent = limiter("spent", "1/d");
    private final RateLimiter openResilience4j = resilience4j(PLENTY, Duration.ofSeconds(1));
    private final RateLimiter spentResilience4j = resilience4j(1, Duration.ofDays(1));
    private final Bucket openBucket4j = bucket4j(PLENTY, Duration.ofSeconds(1));
    private final Bucket spentBucket4j = bucket4j(1, Duration.ofDays(1));
    private final dev.failsafe.RateLimiter<Object> openFailsafe = dev.failsafe.RateLimiter.burstyBuilder(
                    PLENTY, Duration.ofSeconds(1))
            .build();
    private final dev.failsafe.RateLimiter<Object> spentFailsafe =
            dev.failsafe.RateLimiter.burstyBuilder(1, Duration.ofDays(1)).build();
    private final CircuitBreaker breakerResilience4j = CircuitBreaker.ofDefaults("breaker");
    private final FailsafeExecutor<String> breakerFailsafe =
            Failsafe.with(dev.failsafe.CircuitBreaker.<String>ofDefaults());
    private final FailsafeExecutor<String> timeoutFailsafe = Failsafe.with(
            Timeout.<String>builder(Duration.ofSeconds(1)).withInterrupt().build());
    private final DirectBreaker breaker;
    private final Guard breakerGuard;
    private final Guard timeout;

    public Core() {
        resilience.define(Kind.CIRCUIT_BREAKER, "breaker", Map.of());
        resilience.define(Kind.TIMEOUT, "timeout", Map.of("duration", "1s"));
        breaker = resilience.breaker("breaker");
        breakerGuard = resilience.guard("breaker");
        timeout = resilience.guard("timeout");
        Calls.expect(spent.tryAcquire()
                && spentResilience4j.acquirePermission()
                && spentBucket4j.tryConsume(1)
                && spentFailsafe.tryAcquirePermit());
        Calls.expect(timeout.call(() -> Deadline.current().isPresent()));
    }

    private Limiter limiter(String name, String rate) {
        resilience.define(Kind.RATE_LIMIT, name, Map.of("rate", rate));
        return resilience.limiter(name);
    }

    static RateLimiterConfig resilience4jLimit(int count, Duration period) {
        return RateLimiterConfig.custom()
                .limitForPeriod(count)
                .limitRefreshPeriod(period)
                .timeoutDuration(Duration.ZERO)
                .build();
    }

    private static RateLimiter resilience4j(int count, Duration period) {
        return RateLimiter.of("limit", resilience4jLimit(count, period));
    }

    private static Bucket bucket4j(int count, Duration period) {
        return Bucket.builder()
                .addLimit(limit -> limit.capacity(count).refillGreedy(count, period))
                .build();
    }

    /**
     * The least that any limiter does: one reading of the clock, and one compare-and-set that succeeds. The clock is read
     * outside the loop, where it cannot widen the race between two threads.
     */
    @Benchmark
    public void admitFloor() {
        long now = System.nanoTime();
        long seen;
        do {
            seen = floor.get();
        } while (!floor.compareAndSet(seen, now));
    }

    @Benchmark
    public void admitOurs() {
        Calls.expect(open.tryAcquire());
    }

    @Benchmark
    public void admitResilience4j() {
        Calls.expect(openResilience4j.acquirePermission());
    }

    @Benchmark
    public void admitBucket4j() {
        Calls.expect(openBucket4j.tryConsume(1));
    }

    @Benchmark
    public void admitFailsafe() {
        Calls.expect(openFailsafe.tryAcquirePermit());
    }

    @Benchmark
    public void refuseOurs() {
        Calls.expect(!spent.tryAcquire());
    }

    @Benchmark
    public void refuseResilience4j() {
        Calls.expect(!spentResilience4j.acquirePermission());
    }

    @Benchmark
    public void refuseBucket4j() {
        Calls.expect(!spentBucket4j.tryConsume(1));
    }

    @Benchmark
    public void refuseFailsafe() {
        Calls.expect(!spentFailsafe.tryAcquirePermit());
    }

    @Benchmark
    public void breakerOurs() {
        Objects.requireNonNull(breaker.tryAcquire()).succeeded();
    }

    @Benchmark
    public void breakerOursLambda() {
        Calls.expect(DONE.equals(breakerGuard.call(() -> DONE)));
    }

    /** Its cheapest form: the caller reports a duration of zero and reads no clock. */
    @Benchmark
    public void breakerResilience4j() {
        Calls.expect(breakerResilience4j.tryAcquirePermission());
        breakerResilience4j.onSuccess(0, TimeUnit.NANOSECONDS);
    }

    @Benchmark
    public void breakerResilience4jLambda() {
        Calls.expect(DONE.equals(breakerResilience4j.executeSupplier(() -> DONE)));
    }

    @Benchmark
    public void breakerFailsafeLambda() {
        Calls.expect(DONE.equals(breakerFailsafe.get(() -> DONE)));
    }

    @Benchmark
    public void timeoutOurs() {
        Calls.expect(DONE.equals(timeout.call(() -> DONE)));
    }

    @Benchmark
    public void timeoutFailsafe() {
        Calls.expect(DONE.equals(timeoutFailsafe.get(() -> DONE)));
    }
}
