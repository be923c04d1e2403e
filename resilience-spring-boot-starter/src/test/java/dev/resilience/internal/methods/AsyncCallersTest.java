package dev.resilience.internal.methods;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.resilience.Apps;
import dev.resilience.annotation.Bulkhead;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.BulkheadFullException;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.ManualTime;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ContextConsumer;
import org.springframework.context.ApplicationContext;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PostAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.context.SecurityContextHolder;

@org.junit.jupiter.api.Timeout(60)
class AsyncCallersTest {
    private final ExecutorService executor = Executors.newSingleThreadExecutor();
    private final CompletableFuture<String> release = new CompletableFuture<>();
    private final Semaphore entered = new Semaphore(0);
    private final AtomicInteger attempts = new AtomicInteger();
    private Reports reports;
    private ManualTime clock;

    @EnableAsync
    @EnableMethodSecurity
    static class Enabled {}

    static class Reports {
        @Async
        @Timeout("200ms")
        @Bulkhead(name = "one", value = 1)
        public CompletableFuture<String> timed(Callable<String> work) throws Exception {
            return CompletableFuture.completedFuture(work.call());
        }

        @Bulkhead(name = "one")
        public String beside() {
            return "ran";
        }

        @Async
        @Timeout("200ms")
        @Degradable(fallback = "spare")
        public CompletableFuture<String> optional(Callable<String> work) throws Exception {
            return CompletableFuture.completedFuture(work.call());
        }

        @Async
        @Timeout("200ms")
        @Degradable(fallback = "spare")
        @PostAuthorize("returnObject.join() != 'spare'")
        public CompletableFuture<String> checked(Callable<String> work) throws Exception {
            return CompletableFuture.completedFuture(work.call());
        }

        public CompletableFuture<String> spare(Callable<String> work) {
            return CompletableFuture.completedFuture("spare");
        }

        @Async
        @Retry(backoff = "100ms")
        @Timeout("200ms")
        public CompletableFuture<String> retried(Callable<String> work) throws Exception {
            return CompletableFuture.completedFuture(work.call());
        }
    }

    @AfterEach
    void stop() {
        release.complete("released");
        executor.shutdownNow();
    }

    private void run(ContextConsumer<ApplicationContext> test) {
        Apps.with(Enabled.class, Reports.class)
                .withBean("taskExecutor", ExecutorService.class, () -> executor)
                .run(context -> {
                    reports = context.getBean(Reports.class);
                    clock = context.getBean(ManualTime.class);
                    test.accept(context);
                });
    }

    private String ignoreInterrupts() {
        entered.release();
        return release.join();
    }

    private String fail() {
        attempts.incrementAndGet();
        throw new IllegalStateException();
    }

    private void passDeadline() throws InterruptedException {
        entered.acquire();
        clock.advance(Duration.ofMillis(210));
    }

    private void untilExecutorIsIdle() throws Exception {
        executor.submit(() -> {}).get();
    }

    @Test
    void theCallerIsFreeOnTimeAndTheWorkKeepsItsSlotUntilItEnds() {
        run(context -> {
            CompletableFuture<String> result = reports.timed(this::ignoreInterrupts);
            passDeadline();
            assertThatThrownBy(() -> result.getNow(null)).hasCauseInstanceOf(DeadlineExceededException.class);
            assertThatThrownBy(reports::beside).isInstanceOf(BulkheadFullException.class);
            release.complete("late");
            untilExecutorIsIdle();
            assertThat(reports.beside()).isEqualTo("ran");
        });
    }

    @Test
    void theMethodRunsOnItsExecutorsThread() {
        run(context -> {
            Callable<String> thread = () -> Thread.currentThread().getName();
            assertThat(reports.timed(thread).get())
                    .isEqualTo(executor.submit(thread).get());
        });
    }

    @Test
    void theFallbackComesOnTime() {
        run(context -> {
            CompletableFuture<String> result = reports.optional(this::ignoreInterrupts);
            passDeadline();
            assertThat(result).isCompletedWithValue("spare");
        });
    }

    @Test
    void aFallbackDoesNotBypassACheckOfTheResult() {
        run(context -> {
            executor.execute(() ->
                    SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", "")));
            CompletableFuture<String> result = reports.checked(this::ignoreInterrupts);
            passDeadline();
            release.complete("late");
            assertThatThrownBy(result::get).hasCauseInstanceOf(AccessDeniedException.class);
        });
    }

    @Test
    void anAttemptThatItsTimeoutInterruptsIsRetried() {
        run(context -> {
            CompletableFuture<String> result = reports.retried(() -> {
                if (attempts.incrementAndGet() == 1) {
                    entered.release();
                    new CountDownLatch(1).await();
                }
                return "second";
            });
            entered.acquire();
            clock.advance(Duration.ofMillis(200));
            assertThat(Apps.whileTimePasses(clock, 1, result::join)).isEqualTo("second");
        });
    }

    @Test
    void cancellingTheFutureEndsTheRetriesAndFreesTheExecutor() {
        run(context -> {
            CompletableFuture<String> result = reports.retried(this::fail);
            await().pollInterval(Duration.ofMillis(5)).until(() -> attempts.get() == 1);
            result.cancel(true);
            untilExecutorIsIdle();
            clock.advance(Duration.ofMinutes(1));
            assertThat(attempts).hasValue(1);
        });
    }

    @Test
    void aCallThatIsCancelledInTheExecutorsQueueNeverRuns() {
        run(context -> {
            executor.execute(release::join);
            reports.retried(this::fail).cancel(true);
            release.complete("");
            untilExecutorIsIdle();
            assertThat(attempts).hasValue(0);
        });
    }
}
