package dev.resilience.internal.methods;

import static dev.resilience.internal.methods.Limits.admitted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Proxy;
import java.util.concurrent.CompletableFuture;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.samples.Clinic;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import reactor.core.publisher.Mono;

class PlacementTest {
    @Retention(RetentionPolicy.RUNTIME)
    @RateLimited("4/s")
    @interface Modest {}

    interface Store<T> {
        @RateLimited(rate = "5/s", per = "#item")
        void save(T item);
    }

    @RateLimited("2/s")
    static class Service implements Store<String> {
        void one() {}

        void other() {}

        @RateLimited("${nearest:3}/s")
        void nearest() {}

        @Modest
        void composed() {}

        @Override
        public void save(String renamed) {}
    }

    @Test
    void theNearestAnnotationWinsAndEachMethodHasItsOwnState() {
        Apps.with(Service.class)
                .withPropertyValues("resilience.rate-limits.service-other.rate=7/s")
                .run(context -> {
                    Service service = context.getBean(Service.class);
                    Store<String> store = service;
                    assertThat(admitted(service::one)).isEqualTo(2);
                    assertThat(admitted(service::other)).isEqualTo(7);
                    assertThat(admitted(service::nearest)).isEqualTo(3);
                    assertThat(admitted(service::composed)).isEqualTo(4);
                    assertThat(admitted(() -> store.save("a"))).isEqualTo(5);
                    assertThat(admitted(() -> service.save("b"))).isEqualTo(5);
                    assertThat(admitted(() -> assertThat(service.toString()).isNotEmpty()))
                            .isEqualTo(100);
                });
    }

    static class Foreign {
        public void fetch() {}

        public void other() {}
    }

    @Test
    void aPointcutGuardsABeanWithNoAnnotation() {
        Apps.with(Foreign.class)
                .withPropertyValues(
                        "resilience.rate-limits.foreign.rate=1/s",
                        "resilience.rate-limits.foreign.pointcut=execution(* dev.resilience..*.Foreign.fetch(..))")
                .run(context -> {
                    assertThat(admitted(context.getBean(Foreign.class)::fetch)).isEqualTo(1);
                    assertThat(admitted(context.getBean(Foreign.class)::other)).isEqualTo(100);
                });
    }

    interface Client {
        @RateLimited("1/s")
        void call();
    }

    @Configuration
    static class Generated {
        @Bean
        Client client() {
            return (Client) Proxy.newProxyInstance(
                    Client.class.getClassLoader(),
                    new Class<?>[] {Client.class},
                    (proxy, method, arguments) ->
                            method.getDeclaringClass() == Object.class ? method.invoke(this, arguments) : null);
        }

        @Bean
        @Lazy
        Runnable late() {
            return new Late();
        }
    }

    static class Late implements Runnable {
        @Override
        @RateLimited("2/s")
        public void run() {}
    }

    @Test
    void generatedClientsAndClassesThatAreKnownOnlyLaterAreGuarded() {
        Apps.with(Generated.class)
                .withPropertyValues("resilience.rate-limits.client-call.rate=3/s")
                .run(context -> {
                    assertThat(admitted(context.getBean(Client.class)::call)).isEqualTo(3);
                    assertThat(admitted(context.getBean("late", Runnable.class)))
                            .isEqualTo(2);
                });
    }

    @Test
    void anEntryMayBeForAClassThatIsKnownOnlyLater() {
        Apps.with(Generated.class)
                .withPropertyValues("resilience.rate-limits.late-run.rate=4/s")
                .run(context -> assertThat(admitted(context.getBean("late", Runnable.class)))
                        .isEqualTo(4));
    }

    static class Eager implements InitializingBean {
        @Autowired
        Service service;

        final Guard guard;
        int duringStartUp;

        Eager(Resilience resilience) {
            guard = resilience.guard("by-code");
        }

        @Override
        public void afterPropertiesSet() {
            duringStartUp = admitted(service::one);
        }
    }

    @Test
    void guardsHoldDuringStartUpAndForLambdas() {
        Apps.with(Eager.class, Service.class)
                .withPropertyValues(
                        "resilience.rate-limits.by-code.rate=1/s",
                        "resilience.rate-limits.by-code.standalone=true",
                        "spring.aop.auto=false",
                        "spring.aop.proxy-target-class=true")
                .withUserConfiguration(Subclassing.class)
                .run(context -> {
                    Eager eager = context.getBean(Eager.class);
                    assertThat(eager.duringStartUp).isEqualTo(2);
                    assertThat(admitted(() -> eager.guard.call(() -> 1))).isEqualTo(1);
                });
    }

    @Configuration
    @EnableTransactionManagement(proxyTargetClass = true)
    static class Subclassing {}

    @Test
    void turnedOffNothingIsGuardedAndInjectionStillWorks() {
        Apps.with(Eager.class, Service.class)
                .withPropertyValues("resilience.enabled=false")
                .run(context -> {
                    Eager eager = context.getBean(Eager.class);
                    assertThat(eager.duringStartUp).isEqualTo(100);
                    assertThat(eager.guard.call(() -> 1)).isEqualTo(1);
                });
    }

    @EnableAsync
    static class Background {
        @Async
        @CircuitBreaker(name = "background")
        CompletableFuture<String> work() {
            throw new IllegalStateException("in the background");
        }

        @Timeout("1s")
        Mono<String> advised() {
            return Mono.just("value");
        }
    }

    @Aspect
    static class Inner {
        int calls;

        @Before("execution(* advised())")
        void before() {
            calls++;
        }
    }

    @Test
    void aGuardSeesTheFailureOfAsyncWorkAndInnerAspectsRunForEachSubscription() {
        Apps.with(Background.class, Inner.class).run(context -> {
            Background background = context.getBean(Background.class);
            assertThatThrownBy(background.work()::join).hasRootCauseMessage("in the background");
            assertThat(Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "background", "failure"))
                    .isEqualTo(1);
            assertThat(background.advised().repeat(1).collectList().block()).containsExactly("value", "value");
            assertThat(context.getBean(Inner.class).calls).isEqualTo(2);
        });
    }

    @RateLimited("2/s")
    static class Finder {
        void find() {}

        void find(long id) {}
    }

    @Test
    void overloadsUnderAGuardOnTheClassEachHaveTheirOwnState() {
        Apps.with(Finder.class)
                .withPropertyValues("resilience.rate-limits.finder-find-long.rate=3/s")
                .run(context -> {
                    Finder finder = context.getBean(Finder.class);
                    assertThat(admitted(finder::find)).isEqualTo(2);
                    assertThat(admitted(() -> finder.find(1))).isEqualTo(3);
                });
    }

    @Test
    void anApplicationInOneOfSpringsPackagesIsGuarded() {
        Apps.with(Clinic.class)
                .run(context -> assertThat(admitted(context.getBean(Clinic.class)::visit))
                        .isEqualTo(1));
    }

    static class Plain {
        public void save(String item) {}
    }

    interface Archive extends Store<String> {}

    abstract static class Shelf extends Plain implements Archive {}

    static class Attic extends Shelf {
        @Override
        public void save(String item) {}
    }

    static class Cellar extends Plain {}

    @Test
    void aGuardFarUpTheHierarchyReachesNoBeanThatOnlySharesASuperclass() {
        Apps.with(Cellar.class, Attic.class).run(context -> {
            assertThat(admitted(() -> context.getBean(Attic.class).save("a"))).isEqualTo(5);
            assertThat(context.getBean(Cellar.class)).isExactlyInstanceOf(Cellar.class);
        });
    }

    static class Greeter {
        @Retry
        String greet(String name) {
            return name;
        }
    }

    @Aspect
    static class Trimming {
        String audited = "";

        @Around("execution(* greet(..))")
        Object trim(ProceedingJoinPoint call) throws Throwable {
            return call.proceed(new Object[] {((String) call.getArgs()[0]).strip()});
        }

        @Before("execution(* greet(..))")
        void audit(JoinPoint call) {
            audited = (String) call.getArgs()[0];
        }
    }

    @Test
    void innerAdviceUnderARetrySeesTheArgumentsThatEarlierAdviceReplaced() {
        Apps.with(Greeter.class, Trimming.class).run(context -> {
            assertThat(context.getBean(Greeter.class).greet(" Ada ")).isEqualTo("Ada");
            assertThat(context.getBean(Trimming.class).audited).isEqualTo("Ada");
        });
    }
}
