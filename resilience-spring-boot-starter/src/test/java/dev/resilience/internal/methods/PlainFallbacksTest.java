package dev.resilience.internal.methods;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.Bulkhead;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Engine;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Fallbacks on the annotations other than {@code @Degradable}. */
class PlainFallbacksTest {
    static class Prices {
        private final AtomicInteger fallbacks = new AtomicInteger();

        int fallbacks() {
            return fallbacks.get();
        }

        @RateLimited(name = "limit", rate = "1/h", fallback = "instead")
        String limited(Callable<String> work) throws Exception {
            return work.call();
        }

        @Bulkhead(limit = 1, fallback = "instead")
        String isolated(Callable<String> work) throws Exception {
            return work.call();
        }

        @Retry(attempts = 1, fallback = "instead")
        @CircuitBreaker(window = "1", ignore = EOFException.class, fallback = "instead()")
        String broken(Callable<String> work) throws Exception {
            return work.call();
        }

        @Timeout(duration = "1s", fallback = Degradable.EMPTY)
        CompletableFuture<List<String>> slow() {
            return new CompletableFuture<>();
        }

        @Degradable(name = "pay", priority = Priority.P0)
        @RateLimited(rate = "1/h", fallback = "instead")
        String corePath(Callable<String> work) throws Exception {
            return work.call();
        }

        @Degradable(name = "kept", stale = "1h", staleScope = "everyone", staleKey = "#key")
        @CircuitBreaker(fallback = "instead")
        String kept(String key, Callable<String> work) throws Exception {
            return work.call();
        }

        String instead(Throwable cause) {
            fallbacks.incrementAndGet();
            if (cause instanceof ArithmeticException) {
                throw new UnsupportedOperationException();
            }
            return cause.getClass().getSimpleName();
        }
    }

    private static Callable<String> throwing(Exception error) {
        return () -> {
            throw error;
        };
    }

    @Test
    void servesForARefusalAndForAFailureOfAnyGuard() {
        Apps.with(Prices.class).run(context -> {
            Prices prices = context.getBean(Prices.class);
            assertThat(prices.limited(throwing(new IOException()))).isEqualTo("IOException");
            assertThat(prices.limited(() -> "own")).isEqualTo("RateLimitedException");
            assertThat(prices.isolated(() -> prices.isolated(() -> "own"))).isEqualTo("BulkheadFullException");
            assertThatThrownBy(() -> prices.broken(throwing(new EOFException())))
                    .isInstanceOf(EOFException.class);
            assertThat(prices.broken(throwing(new IOException()))).isEqualTo("IOException");
            assertThat(prices.broken(() -> "own")).isEqualTo("CircuitOpenException");
            CompletableFuture<List<String>> slow = prices.slow();
            context.getBean(ManualTime.class).advance(Duration.ofSeconds(1));
            assertThat(slow).isCompletedWithValue(List.of());
        });
    }

    static class OnlyALimit {
        @RateLimited(name = "limit", rate = "2/h", fallback = Degradable.EMPTY)
        List<String> find() {
            return List.of("own");
        }
    }

    @Test
    void addsNoPriorityAndNoSwitch() {
        Apps.with(OnlyALimit.class)
                .withPropertyValues("resilience.degradation.level=P1")
                .run(context -> {
                    assertThat(context.getBean(OnlyALimit.class).find()).containsExactly("own");
                    assertThat(context.getBean(Engine.class).overload().inUse()).isFalse();
                });
    }

    @Test
    void stillServesForAFailureWhileItsGuardIsOff() {
        Apps.with(Prices.class)
                .withPropertyValues("resilience.rate-limits.limit.mode=off")
                .run(context -> assertThat(context.getBean(Prices.class).limited(throwing(new IOException())))
                        .isEqualTo("IOException"));
    }

    @Test
    void servesForARefusalOnTheCorePathToo() {
        Apps.with(Prices.class).run(context -> {
            Prices prices = context.getBean(Prices.class);
            assertThat(prices.corePath(() -> "own")).isEqualTo("own");
            assertThat(prices.corePath(() -> "own")).isEqualTo("RateLimitedException");
        });
    }

    @Test
    void comesAfterAFeaturesStaleValueAndIsCountedByThatFeature() {
        Apps.with(Prices.class).run(context -> {
            Prices prices = context.getBean(Prices.class);
            prices.kept("a", () -> "good");
            assertThat(prices.kept("a", throwing(new IOException()))).isEqualTo("good");
            assertThat(prices.kept("b", throwing(new IOException()))).isEqualTo("IOException");
            assertThat(Apps.count(context.getBean(Engine.class), Kind.FEATURE, "kept", "fallback"))
                    .isEqualTo(1);
        });
    }

    @Test
    void runsOnceEvenIfItThrows() {
        Apps.with(Prices.class).run(context -> {
            Prices prices = context.getBean(Prices.class);
            assertThatThrownBy(() -> prices.kept("a", throwing(new ArithmeticException())))
                    .isInstanceOf(UnsupportedOperationException.class);
            assertThat(prices.fallbacks()).isEqualTo(1);
        });
    }

    @Test
    void neverHidesAWriteWhoseOutcomeIsUnknown() {
        Apps.with(Prices.class)
                .run(context -> assertThatThrownBy(() ->
                                context.getBean(Prices.class).limited(throwing(new OutcomeUnknownException(null))))
                        .isInstanceOf(OutcomeUnknownException.class));
    }

    static class Finder {
        String find() {
            throw new IllegalStateException();
        }

        String instead() {
            return "fallback";
        }
    }

    @CircuitBreaker(fallback = "instead")
    static class WholeClass extends Finder {}

    @CircuitBreaker(fallback = "instead()")
    static class WithParentheses extends Finder {}

    @CircuitBreaker(fallback = "${shop.fallback:instead}")
    static class WithPlaceholder extends Finder {}

    @ParameterizedTest
    @ValueSource(classes = {WholeClass.class, WithParentheses.class, WithPlaceholder.class})
    void isLeftOutOfAGuardOnItsWholeClass(Class<?> bean) {
        Apps.with(bean).run(context -> {
            assertThat(context.getBean(Finder.class).find()).isEqualTo("fallback");
            assertThat(context.getBean(Engine.class).guards()).hasSize(1);
        });
    }

    @Test
    void aFallbackThatTheMethodNamesOverridesADefaultOne() {
        Apps.with(Prices.class)
                .withPropertyValues("resilience.defaults.features.fallback=" + Degradable.EMPTY)
                .run(context -> assertThat(context.getBean(Prices.class).corePath(throwing(new IOException())))
                        .isEqualTo("IOException"));
    }

    static class Mistakes {
        @Retry(fallback = "one")
        @CircuitBreaker(fallback = "other")
        String two() {
            return "";
        }

        @Timeout(duration = "1s", fallback = "oen")
        String misspelt() {
            return "";
        }

        @Degradable(writes = true)
        @RateLimited(rate = "1/s", fallback = Degradable.EMPTY)
        void write() {}

        String one() {
            return "";
        }

        String other() {
            return "";
        }
    }

    @Test
    void isCheckedAtStartUp() {
        assertThat(Apps.mistakesOf(Apps.with(Mistakes.class)))
                .satisfiesExactlyInAnyOrder(
                        each -> assertThat(each).contains("two()", "\"one\"", "\"other\"", "one fallback"),
                        each -> assertThat(each).contains("misspelt()", "Did you mean \"one\""),
                        each -> assertThat(each).contains("must not pretend to succeed"));
    }
}
