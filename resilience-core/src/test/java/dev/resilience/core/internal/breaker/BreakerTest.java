package dev.resilience.core.internal.breaker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.DirectBreaker;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BreakerTest {
    private final ManualTime time = new ManualTime();
    private final Resilience resilience = Resilience.create(time);

    @Test
    void aBreakerThatIsAskedDirectlyOpensProbesAndCloses() {
        resilience.define(Kind.CIRCUIT_BREAKER, "b", Map.of("window", 2, "probes", 1));
        DirectBreaker breaker = resilience.breaker("b");
        breaker.tryAcquire().succeeded();
        breaker.tryAcquire().failed(new IOException());
        assertThat(breaker.tryAcquire()).isNull();
        time.advance(Duration.ofSeconds(30));
        breaker.tryAcquire().abandoned();
        DirectBreaker.Attempt probe = breaker.tryAcquire();
        assertThat(breaker.tryAcquire()).isNull();
        probe.succeeded();
        assertThat(Stream.generate(breaker::tryAcquire).limit(5)).doesNotContainNull();
    }

    @Test
    void directCallsCanBeSlow() {
        resilience.define(Kind.CIRCUIT_BREAKER, "b", Map.of("window", 1, "slow-call", "1s"));
        DirectBreaker.Attempt attempt = resilience.breaker("b").tryAcquire();
        time.advance(Duration.ofSeconds(2));
        attempt.succeeded();
        assertThat(resilience.breaker("b").tryAcquire()).isNull();
        resilience.change("circuit-breakers.b.mode", "shadow");
        assertThat(resilience.breaker("b").tryAcquire()).isNotNull();
    }

    @Test
    void aHangThatAnOuterTimeoutEndsOpensTheBreakerAndStillStopsTheOuterCall() {
        resilience.define(Kind.TIMEOUT, "page", Map.of("duration", "1s"));
        resilience.define(Kind.CIRCUIT_BREAKER, "part", Map.of("window", 1));
        AtomicBoolean outerInterrupted = new AtomicBoolean();
        assertThatThrownBy(() -> resilience.guard("page").call(() -> {
                    String part = resilience
                            .guard("part")
                            .call(
                                    () -> {
                                        time.advance(Duration.ofSeconds(1));
                                        new CountDownLatch(1).await();
                                        return "live";
                                    },
                                    failure -> "fallback");
                    outerInterrupted.set(Thread.currentThread().isInterrupted());
                    return part;
                }))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(outerInterrupted).isTrue();
        assertThat(Thread.interrupted()).isFalse();
        assertThat(resilience.breaker("part").tryAcquire()).isNull();
    }
}
