package dev.resilience.core.internal.reactor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.Deadline;
import dev.resilience.core.Fixture;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import dev.resilience.core.reactor.ReactorGuard;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import reactor.core.Disposable;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;
import reactor.test.util.RaceTestUtils;

@Timeout(60)
class ReactorDriverTest extends Fixture {
    private final Sinks.Many<String> source = Sinks.many().unicast().onBackpressureBuffer();

    @Test
    void aStreamsTimeoutAndFallbackEndAtItsFirstElementButItsSlotAndBreakerDoNot() {
        define(Kind.TIMEOUT, "duration=200ms");
        define(Kind.RETRY, "");
        define(Kind.CIRCUIT_BREAKER, "window=1");
        Guard guard = define(Kind.BULKHEAD, "limit=1");
        StepVerifier.create(ReactorGuard.flux(guard, source::asFlux, error -> Flux.just("fallback")))
                .then(() -> source.tryEmitNext("first").orThrow())
                .expectNext("first")
                .then(() -> advance("1m"))
                .then(() -> assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(1))
                .then(() -> source.tryEmitNext("second").orThrow())
                .expectNext("second")
                .then(() -> source.tryEmitError(new IOException()).orThrow())
                .verifyError(IOException.class);
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
        assertThat(state(Kind.CIRCUIT_BREAKER, "state")).isEqualTo("open");
    }

    @Test
    void aStreamKeepsItsOrderAndBackpressure() {
        AtomicInteger made = new AtomicInteger();
        Flux<Integer> numbers = Flux.range(0, 1000).doOnNext(each -> made.incrementAndGet());
        StepVerifier.create(ReactorGuard.flux(define(Kind.BULKHEAD, "limit=1"), () -> numbers), 2)
                .expectNext(0, 1)
                .then(() -> assertThat(made).hasValue(2))
                .thenRequest(998)
                .expectNextCount(998)
                .verifyComplete();
    }

    @Test
    void eachSubscriptionIsOneCallThatFindsTheLastOnesSlotFree() {
        Guard guard = define(Kind.BULKHEAD, "limit=1");
        assertThat(ReactorGuard.flux(guard, () -> Flux.just(1, 2))
                        .repeat(2)
                        .count()
                        .block())
                .isEqualTo(6);
        assertThat(ReactorGuard.flux(guard, () -> Flux.just(1, 2, 3))
                        .take(1, false)
                        .repeat(2)
                        .count()
                        .block())
                .isEqualTo(3);
        assertThat(ReactorGuard.mono(guard, () -> Mono.just(1))
                        .repeat(2)
                        .count()
                        .block())
                .isEqualTo(3);
        assertThat(count(Kind.BULKHEAD, "admitted")).isEqualTo(9);
    }

    @Test
    void anEmptyPublisherIsASuccess() {
        Guard guard = define(Kind.CIRCUIT_BREAKER, "");
        StepVerifier.create(ReactorGuard.flux(guard, Flux::empty)).verifyComplete();
        StepVerifier.create(ReactorGuard.mono(guard, Mono::empty)).verifyComplete();
        assertThat(count(Kind.CIRCUIT_BREAKER, "success")).isEqualTo(2);
    }

    @Test
    void theSubscribersContextAndTheDeadlineReachNestedCalls() {
        Guard outer = define(Kind.TIMEOUT, "outer", "duration=200ms");
        Guard inner = define(Kind.TIMEOUT, "inner", "duration=1s");
        Mono<String> nested = ReactorGuard.mono(inner, () -> {
            Duration left = Deadline.current().orElseThrow().remaining();
            return Mono.deferContextual(context -> Mono.just(context.get("who") + " " + left));
        });
        assertThat(ReactorGuard.mono(outer, () -> nested)
                        .contextWrite(context -> context.put("who", "ann"))
                        .block())
                .isEqualTo("ann PT0.2S");
    }

    @Test
    void publishersThatAreCancelledAtRandomOrNeverSubscribedGiveEveryPermitBack() {
        define(Kind.TIMEOUT, "duration=30ms");
        define(Kind.RETRY, "backoff=5ms");
        define(Kind.RATE_LIMIT, "rate=500/s burst=1 max-wait=10ms");
        Guard guard = define(Kind.BULKHEAD, "limit=5 max-wait=10ms");
        Random random = new Random(7);
        AtomicInteger subscribed = new AtomicInteger();
        for (int i = 0; i < 1000; i++) {
            Supplier<Flux<String>> work = () -> Flux.<String>create(sink -> {
                subscribed.incrementAndGet();
                sink.onDispose(subscribed::decrementAndGet);
                clock.schedule(random.nextInt(40) * 1_000_000L, () -> sink.next("element"));
            });
            Flux<String> guarded = random.nextBoolean()
                    ? ReactorGuard.flux(guard, work)
                    : ReactorGuard.mono(guard, () -> work.get().next()).flux();
            if (random.nextInt(10) > 0) {
                Disposable subscription = guarded.onErrorComplete().subscribe();
                clock.schedule(random.nextInt(60) * 1_000_000L, subscription::dispose);
            }
            advance("3ms");
        }
        advance("60ms");
        assertThat(count(Kind.BULKHEAD, "admitted")).isGreaterThan(300);
        assertThat(engine.get(GuardKind.of(Kind.BULKHEAD), "it").state()).isEqualTo(Map.of("running", 0, "waiting", 0));
        assertThat(subscribed).hasValue(0);
    }

    @Test
    void aCancelThatRacesWithTheAnswerReturnsTheSlotOnce() {
        Guard guard = define(Kind.BULKHEAD, "limit=1");
        for (int i = 0; i < 500; i++) {
            Sinks.One<String> reply = Sinks.one();
            Disposable subscription = i % 2 == 0
                    ? ReactorGuard.flux(guard, reply::asMono).subscribe()
                    : ReactorGuard.mono(guard, reply::asMono).subscribe();
            RaceTestUtils.race(
                    subscription::dispose, () -> reply.tryEmitValue("ok").orThrow());
            assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
        }
    }

    @Test
    void aStreamEndsOnlyAfterItsFirstElementWasAskedFor() {
        Guard guard = define(Kind.BULKHEAD, "limit=1");
        Flux<Integer> failing = Flux.just(1).concatWith(Flux.error(new IOException()));
        StepVerifier.create(ReactorGuard.flux(guard, () -> failing), 0)
                .then(() -> assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(1))
                .thenRequest(1)
                .expectNext(1)
                .verifyError(IOException.class);
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    @Test
    void aFirstElementThatNobodyTakesIsDiscarded() {
        Guard guard = define(Kind.BULKHEAD, "limit=1");
        StepVerifier.create(ReactorGuard.flux(guard, () -> Flux.just("buffer").hide()), 0)
                .then(() -> assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(1))
                .thenCancel()
                .verifyThenAssertThat()
                .hasDiscardedExactly("buffer");
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    @Test
    void anEndlessStreamOnTheSubscribersThreadCanBeCancelled() {
        Guard guard = define(Kind.BULKHEAD, "limit=1");
        Flux<Integer> endless = Flux.generate(sink -> sink.next(1));
        assertThat(ReactorGuard.flux(guard, () -> endless)
                        .take(5, false)
                        .count()
                        .block())
                .isEqualTo(5);
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    @Test
    void aFatalErrorInAStreamReachesTheSubscriberAndFreesTheSlotOnce() {
        Guard guard = define(Kind.BULKHEAD, "limit=1");
        Flux<Integer> broken = Flux.range(0, 3).doOnNext(each -> {
            if (each == 1) {
                throw new NoClassDefFoundError();
            }
        });
        StepVerifier.create(ReactorGuard.flux(guard, () -> broken))
                .expectNext(0)
                .verifyError(NoClassDefFoundError.class);
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    @Test
    void streamsAcrossThreadsKeepTheirElementsWhateverTheDemand() {
        Guard guard = define(Kind.BULKHEAD, "limit=1");
        Random random = new Random(17);
        for (int round = 0; round < 2000; round++) {
            int length = random.nextInt(6);
            Flux<Integer> numbers = Flux.range(0, length).hide();
            Flux<Integer> made = random.nextBoolean() ? numbers : numbers.publishOn(Schedulers.parallel(), 1);
            Flux<Integer> guarded = ReactorGuard.flux(guard, () -> made);
            int batch = 1 + random.nextInt(3);
            Flux<Integer> taken =
                    random.nextBoolean() ? guarded.limitRate(batch) : guarded.publishOn(Schedulers.parallel(), batch);
            assertThat(taken.collectList().block())
                    .isEqualTo(numbers.collectList().block());
        }
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    @Test
    void aConstantErrorReachesTheSubscriberAsItIs() {
        Guard guard = define(Kind.BULKHEAD, "limit=1");
        for (Throwable error : List.of(
                new IOException(),
                new IllegalStateException(),
                new AssertionError(),
                Exceptions.propagate(new IOException()))) {
            StepVerifier.create(ReactorGuard.mono(guard, () -> Mono.error(error)))
                    .verifyErrorSatisfies(seen -> assertThat(seen).isSameAs(error));
        }
    }

    @Test
    void aFatalErrorAfterALateMonoReachesTheSubscriber() {
        Mono<String> broken = Mono.defer(ReactorDriverTest::failFatally);
        define(Kind.BULKHEAD, "limit=1");
        assertSignalsFatalError(Mono.just("value"), guarded -> guarded.map(value -> failFatally()));
        assertSignalsFatalError(Mono.empty(), guarded -> guarded.switchIfEmpty(broken));
        assertSignalsFatalError(Mono.error(new IOException()), guarded -> guarded.onErrorResume(error -> broken));
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    private void assertSignalsFatalError(Mono<String> result, Function<Mono<String>, Mono<?>> operator) {
        Sinks.Empty<Void> later = Sinks.empty();
        StepVerifier.create(operator.apply(ReactorGuard.mono(
                        resilience.guard("it"), () -> later.asMono().then(result))))
                .then(() -> later.tryEmitEmpty().orThrow())
                .expectError(NoClassDefFoundError.class)
                .verify(Duration.ofSeconds(5));
    }

    /** The operators flatMap, collectList and next have ended when they throw, and so ignore an error signal. */
    @Test
    void aFatalErrorOnTheSubscribingThreadIsThrownAsInPlainReactor() {
        Guard guard = define(Kind.BULKHEAD, "limit=1");
        Flux<Integer> numbers = ReactorGuard.flux(guard, () -> Flux.just(1, 2));
        for (Mono<?> guarded : List.of(
                ReactorGuard.mono(guard, () -> Mono.just(1)),
                ReactorGuard.mono(guard, () -> Mono.just(1).hide()),
                numbers.collectList(),
                numbers.next())) {
            assertThatThrownBy(() -> guarded.flatMap(value -> failFatally()).block(Duration.ofSeconds(5)))
                    .isInstanceOf(NoClassDefFoundError.class);
        }
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    @Test
    void aFatalErrorAfterANestedGuardEndsTheOuterCallAndFreesItsSlot() {
        Guard inner = define(Kind.BULKHEAD, "inner", "limit=1");
        Mono<String> broken = ReactorGuard.mono(inner, () -> Mono.just(1)).flatMap(value -> failFatally());
        StepVerifier.create(ReactorGuard.mono(define(Kind.BULKHEAD, "limit=1"), () -> broken))
                .expectError(NoClassDefFoundError.class)
                .verify(Duration.ofSeconds(5));
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    private static Mono<String> failFatally() {
        throw new NoClassDefFoundError();
    }

    @Test
    void aFatalErrorAfterALaterElementEndsTheStreamAndFreesTheSlot() {
        Guard guard = define(Kind.BULKHEAD, "limit=1");
        StepVerifier.create(ReactorGuard.flux(guard, source::asFlux).doOnNext(element -> {
                    if (element.equals("second")) {
                        throw new NoClassDefFoundError();
                    }
                }))
                .then(() -> source.tryEmitNext("first").orThrow())
                .expectNext("first")
                .then(() -> source.tryEmitNext("second").orThrow())
                .expectError(NoClassDefFoundError.class)
                .verify(Duration.ofSeconds(5));
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    @Test
    void operatorsAfterALateValueRunInTheCallersContext() {
        ThreadLocal<String> user = new ThreadLocal<>();
        Host host = new Host() {
            @Override
            public UnaryOperator<Runnable> captureContext() {
                String captured = user.get();
                return task -> () -> {
                    user.set(captured);
                    task.run();
                };
            }
        };
        Resilience own = Engine.create(clock, host).resilience();
        own.define(Kind.BULKHEAD, "it", settings("limit=1"));
        Sinks.One<String> late = Sinks.one();
        user.set("alice");
        var seen = ReactorGuard.mono(own.guard("it"), late::asMono)
                .map(value -> user.get())
                .toFuture();
        user.set("bob");
        late.tryEmitValue("done").orThrow();
        assertThat(seen).isCompletedWithValue("alice");
    }
}
