package dev.resilience.internal.methods;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.Apps;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Timeout;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.resilience.annotation.Retryable;
import reactor.core.publisher.Flux;

@SuppressWarnings({"UnusedMethod", "UnusedVariable"})
class AnnotationMistakesTest {
    static class Misspelled {
        @Degradable(fallback = "bestSeller")
        List<String> recommend(long user) {
            return List.of();
        }

        List<String> bestSellers() {
            return List.of();
        }
    }

    static class WrongReturn {
        @Degradable(fallback = "instead")
        List<String> load() {
            return List.of();
        }

        List<Integer> instead() {
            return List.of();
        }
    }

    static class WrongParameters {
        @Degradable(fallback = "instead")
        void load(long id) {}

        void instead(String id) {}
    }

    static class Undeclared {
        @Degradable(fallback = "instead")
        void load() {}

        void instead() throws IOException {}
    }

    static class NoBean {
        @Degradable(fallback = "nowhere#instead")
        void load() {}
    }

    static class Private {
        @Timeout("1s")
        private void load() {}
    }

    static class Static {
        @Timeout("1s")
        static void load() {}
    }

    static class Final {
        @Timeout("1s")
        public final void load() {}
    }

    static final class FinalClass {
        @Timeout("1s")
        public void load() {}
    }

    static class Opaque {
        @CircuitBreaker
        Future<String> load() {
            return CompletableFuture.completedFuture("");
        }
    }

    static class TwoRetries {
        @Retryable
        @CircuitBreaker
        void load() {}
    }

    static class Disagree {
        @RateLimited(name = "api", rate = "1/s")
        void one() {}

        @RateLimited(name = "API", rate = "1 per second")
        void same() {}

        @RateLimited(name = "api", rate = "2/s")
        void two() {}
    }

    static class Overloads {
        @Timeout("1s")
        void load() {}

        @Timeout("1s")
        void load(int id) {}
    }

    static class NoRate {
        @RateLimited
        void load() {}
    }

    static class NoParameter {
        @RateLimited(rate = "1/s", per = "#usrId")
        void load(long userId) {}
    }

    record Order(long userId) {}

    static class NoProperty {
        @RateLimited(rate = "1/s", per = "#order.usrId")
        void load(Order order) {}
    }

    static class Plain {}

    static class IdentityKey {
        @RateLimited(rate = "1/s", per = "#plain")
        void load(Plain plain) {}
    }

    static class TextCost {
        @RateLimited(rate = "1/s", cost = "#name")
        void load(String name) {}
    }

    static class NoEquals {
        @Degradable(stale = "1m")
        String load(Plain plain) {
            return "";
        }
    }

    static class StaleFlux {
        @Degradable(stale = "1m")
        Flux<String> load() {
            return Flux.empty();
        }
    }

    static class PretendingWrite {
        @Degradable(writes = true, fallback = Degradable.EMPTY)
        void save() {}
    }

    static class EmptyNumber {
        @Degradable(fallback = Degradable.EMPTY)
        int count() {
            return 1;
        }
    }

    static class OddName {
        @Timeout(name = "a.b", duration = "1s")
        void load() {}
    }

    static class NoPlaceholder {
        @CircuitBreaker(openFor = "${missing}")
        void load() {}
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                Arguments.of(
                        Misspelled.class,
                        "Misspelled.recommend(long): fallback \"bestSeller\" not found. Did you mean \"bestSellers\"? It must return List<String> and take (long) or ()"),
                Arguments.of(WrongReturn.class, "there is only List<Integer> instead(). It must return List<String>"),
                Arguments.of(
                        WrongParameters.class,
                        "there is only void instead(String). It must return void and take (long) or ()"),
                Arguments.of(Undeclared.class, "throws IOException, which the guarded method does not declare"),
                Arguments.of(NoBean.class, "there is no bean \"nowhere\""),
                Arguments.of(Private.class, "Private.load(): a private method cannot be guarded"),
                Arguments.of(Static.class, "a static method cannot be guarded"),
                Arguments.of(Final.class, "a final method cannot be guarded"),
                Arguments.of(FinalClass.class, "its class is final"),
                Arguments.of(Opaque.class, "its work ends after it returns"),
                Arguments.of(TwoRetries.class, "Use @Retry instead"),
                Arguments.of(
                        Disagree.class,
                        "rate is \"1/s\" (@RateLimited on Disagree.one()) but \"2/s\" (@RateLimited on Disagree.two())"),
                Arguments.of(Overloads.class, "both get the default name \"overloads-load\""),
                Arguments.of(NoRate.class, "rate is missing"),
                Arguments.of(NoParameter.class, "there is no parameter \"usrId\". Did you mean \"userId\"?"),
                Arguments.of(NoProperty.class, "Order has no public \"usrId\". Did you mean \"userId\"?"),
                Arguments.of(IdentityKey.class, "has no toString"),
                Arguments.of(TextCost.class, "it must give a number"),
                Arguments.of(NoEquals.class, "Plain has no equals"),
                Arguments.of(StaleFlux.class, "a stream can be read only once"),
                Arguments.of(PretendingWrite.class, "a write must not pretend to succeed"),
                Arguments.of(EmptyNumber.class, "there is no empty int"),
                Arguments.of(OddName.class, "the name \"a.b\" is not valid"),
                Arguments.of(NoPlaceholder.class, "'missing'"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeStopsStartUpAndSaysHowToFixIt(Class<?> bean, String message) {
        assertThat(Apps.mistakesOf(Apps.with(bean))).singleElement().asString().contains(message);
    }

    @Test
    void allMistakesAreReportedAtOnce() {
        Class<?>[] beans = mistakes().map(each -> (Class<?>) each.get()[0]).toArray(Class<?>[]::new);
        assertThat(Apps.mistakesOf(Apps.with(beans))).hasSize(beans.length);
    }

    @Test
    void aLazyBeanIsCheckedAtStartUpToo() {
        assertThat(Apps.mistakesOf(Apps.with()
                        .withBean(
                                "lazy", Misspelled.class, Misspelled::new, definition -> definition.setLazyInit(true))))
                .hasSize(1);
    }
}
