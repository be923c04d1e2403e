package dev.resilience.core.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Deadline;
import dev.resilience.core.Fixture;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FutureDriverTest extends Fixture {
    private final CompletableFuture<String> work = new CompletableFuture<>();

    @Test
    void aTimeoutLeavesTheFutureAloneAndItsSlotTakenUntilItEnds() {
        define(Kind.TIMEOUT, "duration=200ms");
        CompletableFuture<String> result = define(Kind.BULKHEAD, "limit=2").callAsync(() -> work);
        advance("1s");
        assertThat(result).isCompletedExceptionally();
        assertThat(work).isNotDone();
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(1);
        work.complete("late");
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    @Test
    void theCallersCancelReachesTheFuture() {
        define(Kind.TIMEOUT, "duration=200ms").callAsync(() -> work).cancel(true);
        assertThat(work).isCancelled();
    }

    @Test
    void noAttemptStartsWhileAnEarlierOneRuns() {
        define(Kind.TIMEOUT, "duration=200ms");
        CompletableFuture<String> result = define(Kind.RETRY, "").callAsync(() -> work);
        advance("1m");
        assertThat(result).isCompletedExceptionally();
        assertThat(count(Kind.RETRY, "retried")).isZero();
    }

    @Test
    void aValueIsKeptForTheUserWhoAskedWhoeverCompletesIt() {
        Guard guard = define(Kind.FEATURE, "stale=1m").key(1);
        Supplier<CompletableFuture<String>> task = () -> work;
        user = "ann";
        CompletableFuture<String> first = guard.callAsync(task);
        user = "bob";
        work.complete("for ann");
        assertThat(first).isCompletedWithValue("for ann");
        resilience.change("features.it.state", "off");
        assertThat(guard.callAsync(task)).isCompletedExceptionally();
        user = "ann";
        assertThat(guard.callAsync(task)).isCompletedWithValue("for ann");
    }

    @Test
    void aLongQueueOfQuickCallsIsServedToItsEndOnTheSystemsThreads() {
        try (Resilience real = Resilience.create()) {
            real.define(Kind.BULKHEAD, "it", settings("limit=1 max-wait=1m"));
            List<CompletableFuture<String>> results = IntStream.range(0, 5000)
                    .mapToObj(i -> real.guard("it").callAsync(() -> work))
                    .toList();
            work.complete("ok");
            assertThat(results).extracting(CompletableFuture::join).containsOnly("ok");
        }
    }

    @Test
    void aLaterAttemptTimesOutBeforeItsMethodReturnsAndKeepsItsSlotAndDeadline() {
        define(Kind.TIMEOUT, "duration=200ms");
        define(Kind.BULKHEAD, "limit=2");
        AtomicInteger attempts = new AtomicInteger();
        AtomicReference<CompletableFuture<String>> result = new AtomicReference<>();
        List<Object> seen = new ArrayList<>();
        result.set(define(Kind.RETRY, "attempts=2").callAsync(() -> {
            if (attempts.incrementAndGet() == 1) {
                return CompletableFuture.failedFuture(new IOException());
            }
            advance("210ms");
            seen.add(result.get().isCompletedExceptionally());
            seen.add(state(Kind.BULKHEAD, "running"));
            seen.add(Deadline.current().orElseThrow().isExpired());
            return CompletableFuture.completedFuture("late");
        }));
        advance("1s");
        assertThat(seen).containsExactly(true, 1, true);
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    @Test
    void aContextThatCannotBeRestoredLosesNoResultAndRunsNoFallback() {
        Host broken = new Host() {
            @Override
            public UnaryOperator<Runnable> captureContext() {
                return task -> () -> {
                    throw new NoClassDefFoundError("accessor");
                };
            }
        };
        Resilience own = Engine.create(clock, broken).resilience();
        own.define(Kind.BULKHEAD, "it", settings("limit=1"));
        CompletableFuture<String> served = own.guard("it").callAsync(() -> work);
        work.complete("ok");
        assertThat(served).isCompletedWithValue("ok");

        CompletableFuture<String> failing = new CompletableFuture<>();
        CompletableFuture<String> failed = own.guard("it").callAsync(() -> failing, error -> work);
        failing.completeExceptionally(new IOException());
        assertThat(failed).isCompletedExceptionally();
    }
}
