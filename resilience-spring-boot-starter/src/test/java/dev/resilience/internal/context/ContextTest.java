package dev.resilience.internal.context;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.resilience.Apps;
import dev.resilience.annotation.Bulkhead;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.BulkheadFullException;
import dev.resilience.core.Deadline;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.ManualTime;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.datasource.SimpleDriverDataSource;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

@org.junit.jupiter.api.Timeout(60)
class ContextTest {
    private final ObservationRegistry observations = ObservationRegistry.create();
    private final ApplicationContextRunner app = Apps.with(Guarded.class, WithAsync.class)
            .withConfiguration(AutoConfigurations.of(TaskExecutionAutoConfiguration.class));

    @EnableAsync
    static class WithAsync {}

    static class Guarded {
        @Timeout("1s")
        public <T> T timed(Supplier<T> work) {
            return work.get();
        }

        @Timeout("1s")
        public Mono<String> reactive(Mono<String> work) {
            return work;
        }

        @Retry
        @Bulkhead(1)
        @Timeout(name = "detached", value = "1s", detach = true)
        public <T> T detached(Supplier<T> work) {
            return work.get();
        }

        @Timeout(name = "few", value = "1s", detach = true)
        public <T> T few(Supplier<T> work) {
            return work.get();
        }

        @Retry
        public CompletableFuture<String> retried(Supplier<CompletableFuture<String>> work) {
            return work.get();
        }

        @Degradable(fallback = Degradable.EMPTY)
        @CircuitBreaker(window = "1")
        public List<String> optional() {
            return List.of("ran");
        }

        @Async
        public CompletableFuture<String> awaited(Supplier<String> work) {
            return CompletableFuture.completedFuture(work.get());
        }

        @Async
        public void forgotten(Runnable work) {
            work.run();
        }
    }

    static class Misused {
        @Timeout(value = "1s", detach = true)
        public Mono<String> get() {
            return Mono.empty();
        }
    }

    @AfterEach
    void clear() {
        MDC.clear();
        SecurityContextHolder.clearContext();
        Hooks.disableAutomaticContextPropagation();
    }

    private static String left() {
        return Deadline.current()
                .map(deadline -> deadline.remaining().toString())
                .orElse("none");
    }

    private <T> T asAnn(Supplier<T> work) {
        MDC.put("order", "7");
        SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", ""));
        observations.observationConfig().observationHandler(context -> true);
        return Observation.createNotStarted("checkout", observations).observe(work);
    }

    private String who() {
        return MDC.get("order") + " "
                + SecurityContextHolder.getContext().getAuthentication().getName() + " "
                + observations.getCurrentObservation().getContext().getName();
    }

    @Test
    void detachedWorkKeepsItsMdcUserTraceAndDeadline() {
        Thread caller = Thread.currentThread();
        app.run(context -> assertThat(asAnn(() -> context.getBean(Guarded.class)
                        .detached(() -> who() + " " + left() + " " + caller.equals(Thread.currentThread()))))
                .isEqualTo("7 ann checkout PT1S false"));
    }

    @Test
    void aRetryOnAnotherThreadKeepsTheMdcUserAndTrace() {
        app.run(context -> {
            AtomicInteger attempts = new AtomicInteger();
            CompletableFuture<String> result = asAnn(() -> context.getBean(Guarded.class)
                    .retried(() -> attempts.incrementAndGet() == 1
                            ? CompletableFuture.failedFuture(new IllegalStateException())
                            : CompletableFuture.completedFuture(who())));
            String leftOver = CompletableFuture.supplyAsync(() -> {
                        context.getBean(ManualTime.class).advance(Duration.ofSeconds(1));
                        return MDC.get("order");
                    })
                    .join();
            assertThat(result.join()).isEqualTo("7 ann checkout");
            assertThat(leftOver).isNull();
        });
    }

    @Test
    void aDetachedCallerLeavesWhileTheWorkKeepsItsSlotAndIsNotRetried() {
        app.run(context -> {
            Guarded guarded = context.getBean(Guarded.class);
            CompletableFuture<String> deaf = new CompletableFuture<>();
            assertThatThrownBy(() -> Apps.whileTimePasses(
                            context.getBean(ManualTime.class), 2, () -> guarded.detached(deaf::join)))
                    .isInstanceOf(DeadlineExceededException.class);
            assertThatThrownBy(() -> guarded.detached(() -> "")).isInstanceOf(BulkheadFullException.class);
            deaf.complete("");
            await().ignoreException(BulkheadFullException.class).until(() -> guarded.detached(() -> true));
        });
    }

    @Test
    void detachedWorkIsBounded() {
        app.withPropertyValues("resilience.timeouts.few.max-detached=1").run(context -> {
            Guarded guarded = context.getBean(Guarded.class);
            assertThatThrownBy(() -> guarded.few(() -> guarded.few(() -> "")))
                    .isInstanceOf(BulkheadFullException.class);
            assertThat(guarded.few(() -> "room")).isEqualTo("room");
        });
    }

    @Test
    void detachOnAPublisherStopsStartUp() {
        assertThat(Apps.mistakesOf(Apps.with(Misused.class)))
                .singleElement()
                .asString()
                .contains("remove detach");
    }

    @Test
    void guardedWorkDoesNotStartLateAndItsBreakerIsNotBlamed() {
        app.run(context -> {
            Guarded guarded = context.getBean(Guarded.class);
            List<String> seen = new ArrayList<>();
            assertThatThrownBy(() -> guarded.timed(() -> {
                        context.getBean(ManualTime.class).advance(Duration.ofSeconds(1));
                        return seen.add(guarded.optional().toString());
                    }))
                    .isInstanceOf(DeadlineExceededException.class);
            assertThat(seen).containsExactly("[]");
            assertThat(guarded.optional()).containsExactly("ran");
        });
    }

    @Test
    void asyncWorkHasTheDeadlineOnlyWhileSomeoneWaitsForIt() {
        app.run(context -> {
            Guarded guarded = context.getBean(Guarded.class);
            assertThat(guarded.timed(() -> guarded.awaited(ContextTest::left).join()))
                    .isEqualTo("PT1S");

            CompletableFuture<String> seen = new CompletableFuture<>();
            assertThat(guarded.timed(() -> {
                        guarded.forgotten(() -> seen.complete(left()));
                        return seen.join();
                    }))
                    .isEqualTo("none");

            CompletableFuture<String> callerLeft = new CompletableFuture<>();
            CompletableFuture<String> later = guarded.timed(() -> guarded.awaited(() -> callerLeft.join() + left()));
            context.getBean(ManualTime.class).advance(Duration.ofSeconds(5));
            callerLeft.complete("");
            assertThat(later.join()).isEqualTo("none");
        });
    }

    @Test
    void withADatabaseTheDeadlineFollowsReactorToItsSchedulers() {
        app.withBean(SimpleDriverDataSource.class)
                .run(context -> assertThat(context.getBean(Guarded.class)
                                .reactive(Mono.fromCallable(ContextTest::left).subscribeOn(Schedulers.boundedElastic()))
                                .block())
                        .isEqualTo("PT1S"));
    }
}
