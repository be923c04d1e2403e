package dev.resilience.benchmarks.calls;

import static dev.resilience.benchmarks.calls.Calls.expect;
import static dev.resilience.benchmarks.calls.Library.UNREACHED_RATE;
import static dev.resilience.benchmarks.calls.Service.LIVE;

import dev.failsafe.CircuitBreaker;
import dev.failsafe.Failsafe;
import dev.failsafe.RateLimiter;
import dev.failsafe.Timeout;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;

/** Failsafe. It has no annotations, and starts a future's work on another thread. */
final class FailsafeCalls {
    private FailsafeCalls() {}

    static Map<Workload, Supplier<Runnable>> all() {
        return Map.of(
                Workload.LAMBDA,
                        () -> {
                            var guard = Failsafe.with(CircuitBreaker.<String>ofDefaults());
                            return () -> expect(LIVE.equals(guard.get(() -> LIVE)));
                        },
                Workload.TIMEOUT,
                        () -> {
                            var guard = Failsafe.with(Timeout.<String>builder(Duration.ofSeconds(1))
                                    .withInterrupt()
                                    .build());
                            return () -> expect(LIVE.equals(guard.get(() -> LIVE)));
                        },
                Workload.ADMIT,
                        () -> {
                            var limiter = RateLimiter.burstyBuilder(UNREACHED_RATE, Duration.ofSeconds(1))
                                    .build();
                            return () -> expect(limiter.tryAcquirePermit());
                        },
                Workload.REFUSE,
                        () -> {
                            var limiter = RateLimiter.burstyBuilder(1, Duration.ofDays(1))
                                    .build();
                            expect(limiter.tryAcquirePermit());
                            return () -> expect(!limiter.tryAcquirePermit());
                        });
    }
}
