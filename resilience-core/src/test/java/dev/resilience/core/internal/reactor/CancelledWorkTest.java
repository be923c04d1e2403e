package dev.resilience.core.internal.reactor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Fixture;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.reactor.ReactorGuard;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** A permit is held for as long as the work runs, also after its caller has left. */
@Timeout(60)
class CancelledWorkTest extends Fixture {
    private final Guard guard = define(Kind.BULKHEAD, "limit=2");
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Scheduler scheduler = Schedulers.fromExecutorService(threads);
    private final CompletableFuture<String> work = new CompletableFuture<>();
    private final CompletableFuture<Void> began = new CompletableFuture<>();

    /** Ignores interrupts, as a socket read does. */
    private String block() {
        began.complete(null);
        return work.join();
    }

    private void slotIsHeldUntilTheWorkEnds() throws InterruptedException {
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(1);
        endWork();
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    private void cancelOnceBegun(Disposable subscription) {
        began.join();
        subscription.dispose();
    }

    @AfterEach
    void endWork() throws InterruptedException {
        work.complete("late");
        threads.shutdown();
        assertThat(threads.awaitTermination(30, TimeUnit.SECONDS)).isTrue();
    }

    @Test
    void thirtyCallersWhoCancelStartTwoFutures() {
        List<CompletableFuture<String>> started = new ArrayList<>();
        for (int i = 0; i < 30; i++) {
            guard.callAsync(() -> {
                        started.add(work.copy());
                        return started.get(started.size() - 1);
                    })
                    .cancel(true);
        }
        assertThat(started).hasSize(2);
        work.complete("late");
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    @Test
    void aFallbackHoldsNoSlotSoItsFutureIsCancelled() {
        define(Kind.CIRCUIT_BREAKER, "mode=open")
                .callAsync(() -> CompletableFuture.completedFuture("live"), error -> work)
                .cancel(true);
        assertThat(work).isCancelled();
    }

    @Test
    void aCancelledProbeKeepsItsPlaceUntilItsFutureEnds() {
        Guard breaker = define(Kind.CIRCUIT_BREAKER, "host", "window=1 probes=1");
        Supplier<CompletionStage<String>> ok = () -> CompletableFuture.completedFuture("ok");
        assertThat(breaker.callAsync(() -> CompletableFuture.failedFuture(new IOException())))
                .isCompletedExceptionally();
        advance("30s");
        breaker.callAsync(() -> work).cancel(true);
        assertThat(breaker.callAsync(ok)).isCompletedExceptionally();
        work.complete("late");
        assertThat(breaker.callAsync(ok)).isCompletedWithValue("ok");
    }

    @Test
    void aMonoThatBlocksOnASchedulerKeepsItsSlot() throws InterruptedException {
        cancelOnceBegun(
                ReactorGuard.mono(guard, () -> Mono.fromCallable(this::block).subscribeOn(scheduler))
                        .subscribe());
        slotIsHeldUntilTheWorkEnds();
    }

    @Test
    void aMonoThatBlocksItsSubscribingThreadKeepsItsSlot() throws InterruptedException {
        cancelOnceBegun(ReactorGuard.mono(guard, () -> Mono.fromCallable(this::block))
                .subscribeOn(scheduler)
                .subscribe());
        slotIsHeldUntilTheWorkEnds();
    }

    @Test
    void aMonoThatBlocksInALaterStepOfANestedGuardKeepsItsSlot() throws InterruptedException {
        Guard inner = define(Kind.BULKHEAD, "inner", "limit=1");
        Mono<String> steps = Mono.just(1)
                .publishOn(scheduler)
                .flatMap(first -> Mono.fromCallable(this::block).subscribeOn(scheduler));
        cancelOnceBegun(ReactorGuard.mono(guard, () -> ReactorGuard.mono(inner, () -> steps))
                .subscribe());
        slotIsHeldUntilTheWorkEnds();
    }

    @Test
    void aBlockingMonoThatTimesOutKeepsItsSlot() throws InterruptedException {
        CompletableFuture<String> result = ReactorGuard.mono(
                        define(Kind.TIMEOUT, "duration=1s"),
                        () -> Mono.fromCallable(this::block).subscribeOn(scheduler))
                .toFuture();
        began.join();
        advance("1s");
        assertThat(result).isCompletedExceptionally();
        slotIsHeldUntilTheWorkEnds();
    }

    @Test
    void aStreamThatBlocksAfterItsFirstElementKeepsItsSlot() throws InterruptedException {
        CompletableFuture<String> first = new CompletableFuture<>();
        Flux<String> rows =
                Flux.concat(Mono.just("first"), Mono.fromCallable(this::block).subscribeOn(scheduler));
        cancelOnceBegun(ReactorGuard.flux(guard, () -> rows).subscribe(first::complete));
        assertThat(first).isCompletedWithValue("first");
        slotIsHeldUntilTheWorkEnds();
    }

    @Test
    void aMonoOverAFutureKeepsItsSlot() throws InterruptedException {
        ReactorGuard.mono(guard, () -> Mono.fromFuture(() -> work).map(String::length))
                .subscribe()
                .dispose();
        slotIsHeldUntilTheWorkEnds();
    }

    @Test
    void aCancelStillStopsTheStepsAfterAFuture() {
        List<String> written = new ArrayList<>();
        ReactorGuard.mono(
                        guard,
                        () -> Mono.fromFuture(work, true).flatMap(value -> Mono.fromRunnable(() -> written.add(value))))
                .subscribe()
                .dispose();
        work.complete("late");
        assertThat(written).isEmpty();
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    @Test
    void aPublisherThatStopsWhenCancelledFreesItsSlotAtOnce() {
        ReactorGuard.mono(guard, Mono::never).subscribe().dispose();
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }
}
