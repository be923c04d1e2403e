package dev.resilience.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** On the system's threads. What blocks here blocks until the test ends, so a delayed timeout would never come. */
@Timeout(60)
class TimeoutIsolationTest {
    private final TimeSource time = TimeSource.system();
    private final Engine engine = Engine.create(time, Host.NONE);
    private final Guard sick = timeout("sick");
    private final Guard other = timeout("other");
    private final CompletableFuture<String> recovery = new CompletableFuture<>();
    private final Semaphore blocked = new Semaphore(0);

    @AfterEach
    void recover() {
        recovery.complete("recovered");
        engine.resilience().close();
    }

    private Guard timeout(String name) {
        engine.resilience().define(Kind.TIMEOUT, name, Map.of("duration", "20ms"));
        return engine.resilience().guard(name);
    }

    /** Ignores interrupts, as a socket read does. */
    private String block() {
        blocked.release();
        return recovery.join();
    }

    private static CompletableFuture<String> never() {
        return new CompletableFuture<>();
    }

    private static void assertTimesOut(Guard guard) {
        assertThatThrownBy(() -> guard.callAsync(TimeoutIsolationTest::never).get(20, TimeUnit.SECONDS))
                .hasCauseInstanceOf(DeadlineExceededException.class);
        assertThatThrownBy(() -> guard.call(() -> new CountDownLatch(1).await(20, TimeUnit.SECONDS)))
                .hasCauseInstanceOf(InterruptedException.class);
    }

    @Test
    void blockingFallbacksDelayNoTimeoutAndAllRunInTheEnd() throws InterruptedException {
        // Long enough that no fallback runs on the test's thread.
        engine.resilience().change("timeouts.sick.duration", "200ms");
        List<CompletableFuture<String>> calls = Stream.generate(() -> sick.callAsync(
                        TimeoutIsolationTest::never, error -> CompletableFuture.completedFuture(block())))
                .limit(500)
                .toList();
        blocked.acquire(WorkerGroups.THREADS_PER_GROUP);

        assertTimesOut(other);
        assertTimesOut(sick);
        assertThat(other.callAsync(TimeoutIsolationTest::never, error -> CompletableFuture.completedFuture("spare")))
                .succeedsWithin(Duration.ofSeconds(20))
                .isEqualTo("spare");
        assertThat(blocked.availablePermits()).isZero();
        recovery.complete("recovered");
        assertThat(calls).extracting(CompletableFuture::join).containsOnly("recovered");
    }

    @Test
    void aSlowListenerDelaysNoOtherTimeout() throws InterruptedException {
        engine.resilience().change("timeouts.sick.duration", "200ms");
        engine.resilience().define(Kind.FEATURE, "sick", Map.of());
        engine.addListener(event -> block());
        for (int i = 0; i < 200; i++) {
            var unused = engine.resilience()
                    .guard("sick")
                    .callAsync(TimeoutIsolationTest::never, error -> CompletableFuture.completedFuture("spare"));
        }
        blocked.acquire(WorkerGroups.THREADS_PER_GROUP);

        assertTimesOut(other);
    }

    @Test
    void stuckCancelsDelayNoTimeoutAndNoCancelOfAnotherGroup() throws InterruptedException {
        DeadlineScope deadline = engine.remoteDeadline("caller", 200_000_000);
        List<DeadlineScope.Timer> timers = Stream.generate(() -> deadline.repeatOnExpiry("frozen", this::block))
                .limit(500)
                .toList();
        blocked.acquire(WorkerGroups.THREADS_PER_GROUP);

        assertTimesOut(other);
        CountDownLatch cancelled = new CountDownLatch(1);
        DeadlineScope.Timer healthy =
                engine.remoteDeadline("caller", 20_000_000).repeatOnExpiry("healthy", cancelled::countDown);
        try (healthy) {
            assertThat(cancelled.await(20, TimeUnit.SECONDS)).isTrue();
        }
        assertThat(blocked.availablePermits()).isZero();
        deadline.deactivate();
        recovery.complete("recovered");
        timers.forEach(DeadlineScope.Timer::close);
    }

    @Test
    void onceTheSharedThreadsAreTakenEachFurtherGroupGetsOne() throws InterruptedException {
        int fullGroups = WorkerGroups.SHARED_THREADS / WorkerGroups.THREADS_PER_GROUP;
        for (int group = 0; group < fullGroups + 3; group++) {
            Object key = group;
            IntStream.range(0, 100).forEach(task -> time.execute(key, this::block));
            blocked.acquire(group < fullGroups ? WorkerGroups.THREADS_PER_GROUP : 1);
        }

        assertTimesOut(other);
        assertThat(blocked.availablePermits()).isZero();
    }

    @Test
    void aTaskThatThrowsOrInterruptsLeavesItsGroupWorking() {
        WorkerGroups groups = new WorkerGroups(Runnable::run);
        groups.execute("it", () -> {
            Thread.currentThread().interrupt();
            throw new NoClassDefFoundError("missing");
        });
        groups.execute("it", () -> recovery.complete("" + Thread.currentThread().isInterrupted()));
        assertThat(recovery).isCompletedWithValue("false");
    }
}
