package dev.resilience.core.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Event;
import dev.resilience.core.Fixture;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.Resilience;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

@Timeout(60)
class BlockingDriverTest extends Fixture {
    private final ExecutorService pool = Executors.newCachedThreadPool();

    @AfterEach
    void tidy() {
        Thread.interrupted();
        pool.shutdownNow();
    }

    /** Lets the time pass, and notices an interrupt as a sleep would. */
    private String block(String time) throws InterruptedException {
        advance(time);
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return "ok";
    }

    @Test
    void aTimeoutRunsOnTheCallersThreadAndShowsWhereItWasStuck() {
        Guard guard = define(Kind.TIMEOUT, "duration=200ms");
        assertThat(guard.call(Thread::currentThread)).isSameAs(Thread.currentThread());
        assertThatThrownBy(() -> guard.call(() -> block("5s")))
                .isInstanceOf(DeadlineExceededException.class)
                .hasCauseInstanceOf(InterruptedException.class);
    }

    @Test
    void workThatIgnoresOurInterruptKeepsItsSlotAndDoesNotLeakTheFlag() {
        define(Kind.TIMEOUT, "duration=200ms");
        Guard guard = define(Kind.BULKHEAD, "limit=2");
        List<Object> running = new ArrayList<>();
        assertThatThrownBy(() -> guard.call(() -> {
                    advance("5s");
                    return running.add(state(Kind.BULKHEAD, "running"));
                }))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(Thread.interrupted()).isFalse();
        assertThat(running).containsExactly(1);
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    @Test
    void someoneElsesInterruptOutlivesATimeout() {
        Guard guard = define(Kind.TIMEOUT, "duration=200ms");
        assertThatThrownBy(() -> guard.call(() -> {
                    Thread.currentThread().interrupt();
                    advance("5s");
                    return "late";
                }))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void anOuterTimeoutStillStopsItsWorkAfterAnInnerGuardHasSpentItsInterrupt() {
        Guard outer = define(Kind.TIMEOUT, "outer", "duration=200ms");
        Guard inner = define(Kind.TIMEOUT, "inner", "duration=1s");
        assertThatThrownBy(() -> outer.call(() -> inner.call(() -> block("300ms"), error -> "fallback") + block("5s")))
                .isInstanceOf(DeadlineExceededException.class)
                .hasCauseInstanceOf(InterruptedException.class);
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void anInnerTimeoutLeavesTheOuterWorkItsTime() throws InterruptedException {
        Guard outer = define(Kind.TIMEOUT, "outer", "duration=1s");
        Guard inner = define(Kind.TIMEOUT, "inner", "duration=200ms");
        assertThat(outer.call(() -> inner.call(() -> block("300ms"), error -> "fallback ") + block("100ms")))
                .isEqualTo("fallback ok");
    }

    @Test
    void noWaitOutlastsTheDeadlineAroundIt() {
        Guard outer = define(Kind.TIMEOUT, "outer", "duration=200ms");
        Guard limit = define(Kind.RATE_LIMIT, "rate=1/s max-wait=5s");
        limit.call(() -> "first");
        assertThatThrownBy(() -> outer.call(() -> limit.call(() -> "second"))).isInstanceOf(RateLimitedException.class);
    }

    @Test
    void anInterruptEndsABackoffWithTheFlagStillSet() {
        Guard guard = define(Kind.RETRY, "");
        assertThatThrownBy(() -> guard.call(() -> {
                    Thread.currentThread().interrupt();
                    throw new IOException();
                }))
                .isInstanceOf(IOException.class);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(count(Kind.RETRY, "retried")).isZero();
    }

    @Test
    void theSystemTimerEndsABlockedCallEvenAfterItIsClosed() {
        Guard guard;
        Guard.Task<Boolean, InterruptedException> stuck = () -> new CountDownLatch(1).await(1, TimeUnit.HOURS);
        try (Resilience real = Resilience.create()) {
            real.define(Kind.TIMEOUT, "it", Map.of("duration", "20ms"));
            guard = real.guard("it");
            assertThatThrownBy(() -> guard.call(stuck)).isInstanceOf(DeadlineExceededException.class);
        }
        assertThatThrownBy(() -> guard.call(stuck)).isInstanceOf(DeadlineExceededException.class);
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void threadsThatFailTogetherCauseOneEventPerChangeAndNoExtraProbe() throws Exception {
        Guard guard = define(Kind.CIRCUIT_BREAKER, "window=10 probes=3");
        AtomicInteger ran = new AtomicInteger();
        CyclicBarrier start = new CyclicBarrier(64);
        Callable<Object> failing = () -> {
            start.await();
            return guard.call(
                    () -> {
                        ran.incrementAndGet();
                        throw new IOException();
                    },
                    error -> "fallback");
        };
        pool.invokeAll(Collections.nCopies(64, failing));
        for (int cycle = 0; cycle < 50; cycle++) {
            advance("30s");
            events.clear();
            ran.set(0);
            pool.invokeAll(Collections.nCopies(64, failing));
            assertThat(ran).hasValueBetween(2, 3);
            assertThat(details(Event.Type.STATE_CHANGED))
                    .extracting(detail -> detail.split(":", 2)[0])
                    .containsExactlyInAnyOrder("half-open", "open");
        }
    }

    /** If a waiter pinned its carrier, only as many as there are carriers could begin to wait. */
    @Test
    @EnabledForJreRange(min = JRE.JAVA_21, disabledReason = "Virtual threads need Java 21")
    void tenThousandVirtualThreadsWaitAtOnce() throws Exception {
        Guard guard = define(Kind.RATE_LIMIT, "rate=1000/s algorithm=leaky-bucket max-wait=10s");
        ExecutorService virtual = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        CountDownLatch done = new CountDownLatch(10_001);
        try {
            IntStream.range(0, 10_001)
                    .forEach(i -> virtual.execute(() -> guard.call(() -> {
                        done.countDown();
                        return i;
                    })));
            while (clock.timers() < 10_000 && !Thread.currentThread().isInterrupted()) {
                LockSupport.parkNanos(1_000_000);
            }
            advance("10s");
            assertThat(done.await(30, TimeUnit.SECONDS)).isTrue();
        } finally {
            virtual.shutdownNow();
        }
    }
}
