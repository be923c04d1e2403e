package dev.resilience.internal.methods;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Retry;
import dev.resilience.core.FeatureOffException;
import dev.resilience.core.Kind;
import dev.resilience.core.Priority;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.context.support.SimpleThreadScope;
import org.springframework.stereotype.Component;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class FallbacksTest {
    interface Greeter {
        @Degradable(name = "greeting", fallback = "plain")
        String greet(String name);
    }

    static class BrokenGreeter implements Greeter {
        @Value("Hello")
        private String word;

        @Override
        public String greet(String name) {
            throw new IllegalStateException();
        }

        @SuppressWarnings("UnusedMethod")
        private String plain(String name) {
            return word + " " + name;
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPrivateFallbackSeesInjectedFieldsFromManyThreads(boolean subclassProxies) {
        Apps.with(BrokenGreeter.class)
                .withPropertyValues("spring.aop.proxy-target-class=" + subclassProxies)
                .run(context -> {
                    Greeter greeter = context.getBean(Greeter.class);
                    ExecutorService threads = Executors.newFixedThreadPool(50);
                    List<Future<String>> answers =
                            threads.invokeAll(Collections.<Callable<String>>nCopies(50, () -> greeter.greet("you")));
                    threads.shutdown();
                    for (Future<String> answer : answers) {
                        assertThat(answer.get()).isEqualTo("Hello you");
                    }
                });
    }

    static class Typed {

        @Degradable(fallback = "instead")
        CompletableFuture<String> load(Exception failure) {
            return CompletableFuture.failedFuture(new CompletionException(failure));
        }

        CompletableFuture<String> instead(Exception argument, IOException failure) {
            return CompletableFuture.completedFuture("io");
        }

        CompletableFuture<String> instead(Exception argument, Exception failure) {
            return CompletableFuture.completedFuture("any");
        }

        @Degradable(fallback = "onlyIo")
        String narrow() {
            throw new IllegalArgumentException("original");
        }

        String onlyIo(IOException failure) {
            return "io";
        }

        @Degradable(fallback = "broken")
        String worse() {
            throw new IllegalArgumentException();
        }

        String broken() {
            throw new IllegalStateException("from the fallback");
        }

        @Degradable(fallback = "spares#spare")
        List<String> elsewhere() {
            throw new IllegalArgumentException();
        }
    }

    @Component("spares")
    static class Spares {
        @Value("spare")
        private String word;

        @RateLimited("1/s")
        void proxied() {}

        @SuppressWarnings("UnusedMethod")
        private List<String> spare() {
            return List.of(word);
        }
    }

    @Test
    void theMostSpecificFallbackServesAndItsOwnExceptionIsNotWrapped() {
        Apps.with(Typed.class, Spares.class).run(context -> {
            Typed typed = context.getBean(Typed.class);
            assertThat(typed.load(new IOException())).isCompletedWithValue("io");
            assertThat(typed.load(new IllegalStateException())).isCompletedWithValue("any");
            assertThatThrownBy(typed::narrow).hasMessage("original");
            assertThatThrownBy(typed::worse)
                    .isExactlyInstanceOf(IllegalStateException.class)
                    .hasMessage("from the fallback");
            assertThat(typed.elsewhere()).containsExactly("spare");
        });
    }

    @Degradable(name = "extras", priority = Priority.P3, fallback = Degradable.EMPTY)
    static class Extras {
        List<String> list() {
            return List.of("a");
        }

        Map<String, String> map() {
            return Map.of("a", "b");
        }

        Optional<String> optional() {
            return Optional.of("a");
        }

        CompletableFuture<Set<String>> future() {
            return CompletableFuture.completedFuture(Set.of("a"));
        }

        Mono<String> mono() {
            return Mono.just("a");
        }

        Flux<String> flux() {
            return Flux.just("a");
        }

        void track(List<String> into) {
            into.add("a");
        }
    }

    @Test
    void emptyFitsEachReturnType() {
        Apps.with(Extras.class).run(context -> {
            Extras extras = context.getBean(Extras.class);
            assertThat(extras.flux().collectList().block()).containsExactly("a");
            context.getBean(Resilience.class).change("degradation.level", "p3");
            List<String> tracked = new ArrayList<>();
            extras.track(tracked);
            assertThat(tracked).isEmpty();
            assertThat(extras.list()).isEmpty();
            assertThat(extras.map()).isEmpty();
            assertThat(extras.optional()).isEmpty();
            assertThat(extras.future()).isCompletedWithValue(Set.of());
            assertThat(extras.mono().blockOptional()).isEmpty();
            assertThat(extras.flux().collectList().block()).isEmpty();
        });
    }

    static class Flaky {
        @Degradable(name = "flaky", fallback = "instead")
        @Retry(backoff = "0")
        @CircuitBreaker(name = "flaky")
        String call(List<String> log) {
            log.add("attempt");
            throw new IllegalStateException();
        }

        String instead(List<String> log) {
            log.add("fallback");
            return "instead";
        }
    }

    @Test
    void theFallbackComesOnceAfterAllAttempts() {
        Apps.with(Flaky.class).run(context -> {
            List<String> log = new ArrayList<>();
            assertThat(context.getBean(Flaky.class).call(log)).isEqualTo("instead");
            assertThat(log).containsExactly("attempt", "attempt", "attempt", "fallback");
            assertThat(Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "flaky", "failure"))
                    .isEqualTo(3);
        });
    }

    static class Region {
        private final String name;

        Region(String name) {
            this.name = name;
        }

        @Degradable(name = "prices", stale = "1m", staleScope = "everyone")
        String price() {
            return name;
        }
    }

    @Test
    void aBeanIsNeverServedTheStaleValueOfAnotherOfItsClass() {
        Apps.with()
                .withBean("east", Region.class, () -> new Region("east"))
                .withBean("west", Region.class, () -> new Region("west"))
                .run(context -> {
                    context.getBean("east", Region.class).price();
                    context.getBean(Resilience.class).change("features.prices.state", "off");
                    assertThat(context.getBean("east", Region.class).price()).isEqualTo("east");
                    assertThatThrownBy(context.getBean("west", Region.class)::price)
                            .isInstanceOf(FeatureOffException.class);
                });
    }

    @Scope(scopeName = "thread", proxyMode = ScopedProxyMode.TARGET_CLASS)
    static class ScopedRegion extends Region {
        ScopedRegion() {
            super("scoped");
        }
    }

    @Test
    void theStaleValuesOfAScopedBeanOutliveItsInstances() {
        Apps.with(ScopedRegion.class)
                .withInitializer(context -> context.getBeanFactory().registerScope("thread", new SimpleThreadScope()))
                .run(context -> {
                    Region region = context.getBean(Region.class);
                    CompletableFuture.runAsync(region::price, task -> new Thread(task).start())
                            .join();
                    context.getBean(Resilience.class).change("features.prices.state", "off");
                    assertThat(region.price()).isEqualTo("scoped");
                });
    }

    @Test
    void aScopedBeanSharesNoStaleValueWithASingletonOfItsClass() {
        Apps.with(ScopedRegion.class)
                .withBean("single", ScopedRegion.class, ScopedRegion::new, bean -> bean.setScope("singleton"))
                .withInitializer(context -> context.getBeanFactory().registerScope("thread", new SimpleThreadScope()))
                .run(context -> {
                    context.getBean("single", Region.class).price();
                    context.getBean(Resilience.class).change("features.prices.state", "off");
                    assertThat(context.getBean("single", Region.class).price()).isEqualTo("scoped");
                    assertThatThrownBy(context.getBean("fallbacksTest.ScopedRegion", Region.class)::price)
                            .isInstanceOf(FeatureOffException.class);
                });
    }

    interface Remote {
        @Degradable(name = "remote", fallback = "offline")
        String fetch();

        @SuppressWarnings("UnusedMethod")
        private String offline() {
            return "offline";
        }
    }

    @Test
    void aGeneratedClientMayHaveAPrivateFallback() {
        MethodInterceptor failing = invocation -> {
            throw new IllegalStateException();
        };
        Apps.with()
                .withBean(Remote.class, () -> ProxyFactory.getProxy(Remote.class, failing))
                .run(context ->
                        assertThat(context.getBean(Remote.class).fetch()).isEqualTo("offline"));
    }
}
