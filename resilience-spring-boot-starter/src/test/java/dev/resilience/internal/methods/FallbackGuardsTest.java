package dev.resilience.internal.methods;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.core.Kind;
import dev.resilience.core.RateLimitedException;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Engine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.stereotype.Component;

class FallbackGuardsTest {
    interface Stock {
        @Degradable(name = "stock", fallback = "spare#get")
        @CircuitBreaker(name = "stock", window = "5")
        @RateLimited("10/h")
        String get(List<String> log);
    }

    @Component("remote")
    static class Remote implements Stock {
        @Override
        public String get(List<String> log) {
            throw new IllegalStateException();
        }
    }

    @Component("spare")
    static class Spare implements Stock {
        @Override
        public String get(List<String> log) {
            return "spare";
        }
    }

    @Component("spare")
    @Scope(scopeName = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
    static class ScopedSpare extends Spare {}

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFallbackThatImplementsTheGuardedInterfacePassesNoneOfItsGuards(boolean subclassProxies) {
        for (Class<?> spare : List.of(Spare.class, ScopedSpare.class)) {
            Apps.with(Remote.class, spare)
                    .withPropertyValues("spring.aop.proxy-target-class=" + subclassProxies)
                    .run(context -> {
                        for (int i = 0; i < 30; i++) {
                            assertThat(context.getBean("remote", Stock.class).get(List.of()))
                                    .isEqualTo("spare");
                        }
                        assertThat(Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "stock", "success"))
                                .isZero();
                        assertThat(Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "stock", "failure"))
                                .isEqualTo(5);
                    });
        }
    }

    @Component("spare")
    static class BrokenSpare implements Stock {
        @Override
        public String get(List<String> log) {
            log.add("spare");
            throw new ArithmeticException();
        }
    }

    @Test
    void aFailingFallbackRunsOnceWhetherItIsCalledAsOneOrDirectly() {
        Apps.with(Remote.class, BrokenSpare.class).run(context -> {
            for (String bean : List.of("remote", "spare")) {
                List<String> log = new ArrayList<>();
                assertThatThrownBy(() -> context.getBean(bean, Stock.class).get(log))
                        .isInstanceOf(ArithmeticException.class);
                assertThat(log).containsExactly("spare");
            }
        });
    }

    @Component("spare")
    static class LimitedSpare implements Stock {
        @Override
        @RateLimited(name = "spare", rate = "2/h")
        public String get(List<String> log) {
            return "spare";
        }
    }

    @Aspect
    static class Audit {
        int calls;

        @Before("execution(* dev.resilience..LimitedSpare.get(..))")
        void before() {
            calls++;
        }
    }

    @Test
    void aFallbackKeepsItsOwnGuardsAndOtherAdvice() {
        Apps.with(Remote.class, LimitedSpare.class, Audit.class).run(context -> {
            Stock stock = context.getBean("remote", Stock.class);
            assertThat(List.of(stock.get(List.of()), stock.get(List.of()))).containsOnly("spare");
            assertThatThrownBy(() -> stock.get(List.of())).isInstanceOf(RateLimitedException.class);
            assertThat(context.getBean(Audit.class).calls).isEqualTo(2);
        });
    }

    @Component("spare")
    static class NamingSpare implements Stock {
        @Override
        @RateLimited(name = "spare", rate = "2/h")
        public String get(List<String> log) {
            return CurrentCall.get().method();
        }
    }

    /** The list of recent refusals shows this name. */
    @Test
    void theCallOfAFallbacksOwnGuardsIsNamedAfterTheFallback() {
        Apps.with(Remote.class, NamingSpare.class)
                .run(context -> assertThat(
                                context.getBean("remote", Stock.class).get(List.of()))
                        .isEqualTo("NamingSpare.get(List)"));
    }

    @Component("payments")
    @EnableAsync
    @CircuitBreaker(name = "payments")
    static class Payments {
        @Degradable(fallback = "payments#later")
        CompletableFuture<String> pay() {
            return CompletableFuture.completedFuture("paid");
        }

        @Async
        CompletableFuture<String> later() {
            return CompletableFuture.completedFuture("later");
        }
    }

    @Test
    void anOpenBreakerOnTheClassDoesNotRefuseTheFallbackEvenOnAnotherThread() {
        Apps.with(Payments.class)
                .withPropertyValues("resilience.circuit-breakers.payments.mode=open")
                .run(context -> {
                    Payments payments = context.getBean(Payments.class);
                    assertThat(payments.pay().get(10, TimeUnit.SECONDS)).isEqualTo("later");
                    assertThatThrownBy(payments.later()::join).hasMessageContaining("CircuitOpenException");
                });
    }

    @Component("whole")
    @Degradable(name = "whole", fallback = "whole#instead")
    static class WholeClass {
        String load() {
            throw new IllegalStateException();
        }

        String instead() {
            return "instead";
        }
    }

    @Test
    void aClassMayNameOneOfItsOwnMethodsAsTheFallbackOfAll() {
        Apps.with(WholeClass.class).run(context -> {
            context.getBean(Resilience.class).change("features.whole.state", "off");
            assertThat(context.getBean(WholeClass.class).load()).isEqualTo("instead");
        });
    }

    @Component("first")
    static class First {
        @Degradable(fallback = "second#get")
        void get() {}
    }

    @Component("second")
    static class Second {
        @Degradable(fallback = "first#get")
        void get() {}
    }

    static class Mutual {
        @Degradable(fallback = "other")
        void one() {}

        @Degradable(fallback = "one")
        void other() {}
    }

    @Component("itself")
    static class Itself {
        @Degradable(fallback = "itself#get")
        void get() {}
    }

    @Test
    void aCycleOfFallbacksStopsStartUp() {
        assertThat(Apps.mistakesOf(Apps.with(First.class, Second.class, Mutual.class, Itself.class)))
                .satisfiesExactly(
                        each -> assertThat(each).contains("First.get() -> Second.get() -> First.get()"),
                        each -> assertThat(each).contains("Itself.get() -> Itself.get()"),
                        each -> assertThat(each).contains("Mutual.one() -> Mutual.other() -> Mutual.one()"));
    }

    static class Typed {
        @Degradable(fallback = "instead")
        String load(RuntimeException error) {
            throw error;
        }

        String instead(IOException cause) {
            return "io " + cause.getMessage();
        }

        String instead(IllegalStateException error) {
            return "state";
        }

        String instead(Exception error) {
            return "any";
        }
    }

    @Test
    void aTypedFallbackMatchesACauseAndTheOutermostMatchWins() {
        Apps.with(Typed.class).run(context -> {
            Typed typed = context.getBean(Typed.class);
            IOException reset = new IOException("reset");
            assertThat(typed.load(new RuntimeException(new UncheckedIOException(reset))))
                    .isEqualTo("io reset");
            assertThat(typed.load(new IllegalStateException(reset))).isEqualTo("state");
            assertThat(typed.load(new ArithmeticException())).isEqualTo("any");
        });
    }
}
