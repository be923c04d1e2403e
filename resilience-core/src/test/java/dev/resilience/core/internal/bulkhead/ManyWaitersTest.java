package dev.resilience.core.internal.bulkhead;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Fixture;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ManyWaitersTest extends Fixture {
    private final Guard guard = define(Kind.BULKHEAD, "limit=1 max-wait=1m per=#tenant");

    private List<CompletableFuture<String>> calls(String key, int count, CompletableFuture<String> work) {
        return IntStream.range(0, count)
                .mapToObj(call -> guard.key(key).callAsync(() -> work))
                .toList();
    }

    @Test
    void aKeyWithAFullQueueTakesNoPlaceFromAnotherAndLosesNoWaiter() {
        List<CompletableFuture<String>> flood = calls("flooded", 10_100, new CompletableFuture<>());
        CompletableFuture<String> work = new CompletableFuture<>();
        List<CompletableFuture<String>> healthy = calls("healthy", 100, work);
        work.complete("ok");
        assertThat(healthy).allMatch(call -> "ok".equals(call.getNow(null)));
        advance("59s");
        assertThat(flood.subList(0, 10_001)).noneMatch(CompletableFuture::isDone);
        assertThat(flood.subList(10_001, 10_100)).allMatch(CompletableFuture::isCompletedExceptionally);
    }

    @Test
    void manyFloodedKeysShareOneBoundAndLeaveANewcomerItsOwnPlaces() {
        IntStream.range(0, 30).forEach(key -> calls("flooded" + key, 2000, new CompletableFuture<>()));
        assertThat((int) state(Kind.BULKHEAD, "waiting")).isBetween(20_000, 20_000 + 30 * 32);
        assertThat(calls("healthy", 33, new CompletableFuture<>())).noneMatch(CompletableFuture::isDone);
    }
}
