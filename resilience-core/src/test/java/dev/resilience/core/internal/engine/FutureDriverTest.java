package dev.resilience.core.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Fixture;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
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
}
