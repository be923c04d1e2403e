package dev.resilience.internal.methods;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.settings.SettingsException;
import dev.resilience.internal.settings.SettingsTree;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** Lazy and prototype beans that are declared by an interface, so that their classes are checked after start-up. */
class LateClassesTest {
    interface Page {
        String show();
    }

    static class Eager implements Page {
        @Override
        @RateLimited(name = "eager", rate = "3/h")
        public String show() {
            return "eager";
        }
    }

    static class Valid implements Page {
        @Override
        @RateLimited(name = "late", rate = "2/h")
        public String show() {
            return "valid";
        }
    }

    static class Unguarded implements Page {
        @Override
        public String show() {
            return "unguarded";
        }
    }

    static class MisspeltFallback implements Page {
        @Override
        @Degradable(fallback = "spar")
        public String show() {
            return spare();
        }

        String spare() {
            return "";
        }
    }

    /** It also states settings for the guards of the other beans. */
    static class WrongExpression implements Page {
        @Override
        @RateLimited(name = "eager", burst = 1, cost = "#missing")
        @RateLimited(name = "late", rate = "9/h")
        public String show() {
            return "";
        }
    }

    static class OtherRate implements Page {
        @Override
        @RateLimited(name = "eager", rate = "9/h")
        public String show() {
            return "";
        }
    }

    static class NoRate implements Page {
        @Override
        @RateLimited(name = "late")
        public String show() {
            return "";
        }
    }

    static class NoPlaceholder implements Page {
        @Override
        @RateLimited(name = "eager", maxWait = "${missing}")
        public String show() {
            return "";
        }
    }

    static final class FinalClass implements Page {
        @Override
        @RateLimited("1/h")
        public String show() {
            return "";
        }
    }

    static Stream<Arguments> faultyClasses() {
        return Stream.of(
                Arguments.of(MisspeltFallback.class, "Did you mean \"spare\"?"),
                Arguments.of(WrongExpression.class, "#missing"),
                Arguments.of(OtherRate.class, "share their settings"),
                Arguments.of(NoPlaceholder.class, "'missing'"),
                Arguments.of(FinalClass.class, "its class is final"));
    }

    private static ApplicationContextRunner app(Class<? extends Page> faulty) {
        Supplier<Page> create = () -> BeanUtils.instantiateClass(faulty);
        return Apps.with()
                .withBean("eager", Eager.class)
                .withBean("faulty", Page.class, create, bean -> bean.setLazyInit(true))
                .withBean("valid", Page.class, Valid::new, bean -> bean.setLazyInit(true))
                .withBean("unguarded", Page.class, Unguarded::new, bean -> bean.setScope("prototype"));
    }

    private static int admitted(ApplicationContext context, String bean) {
        return Limits.admitted(context.getBean(bean, Page.class)::show);
    }

    private static void assertFails(ApplicationContext context, String message) {
        assertThatThrownBy(() -> context.getBean("faulty"))
                .rootCause()
                .isInstanceOf(SettingsException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @MethodSource("faultyClasses")
    void aMistakeFailsItsOwnBeanEachTimeAndChangesNothingForTheOthers(Class<? extends Page> faulty, String message) {
        app(faulty).run(context -> {
            assertFails(context, message);
            assertThat(admitted(context, "valid")).isEqualTo(2);
            assertThat(admitted(context, "eager")).isEqualTo(3);
            assertThat(admitted(context, "unguarded")).isEqualTo(100);
            assertFails(context, message);
            context.getBean(Resilience.class).change("rate-limits.late.rate", "5/h");
        });
    }

    @Test
    void aRefreshIgnoresTheGuardsOfAClassThatFailed() {
        app(WrongExpression.class).run(context -> {
            assertFails(context, "#missing");
            assertThat(context.getBean(GuardCompiler.class)
                            .inventory()
                            .statedUnder(new SettingsTree(context.getEnvironment()))
                            .values())
                    .singleElement()
                    .satisfies(stated -> assertThat(stated).containsOnlyKeys("rate"));
        });
    }

    @Test
    void aClassThatLackedASettingWorksOnceAnotherClassHasStatedIt() {
        app(NoRate.class).run(context -> {
            assertFails(context, "rate is missing");
            context.getBean("valid");
            assertThat(admitted(context, "faulty") + admitted(context, "valid")).isEqualTo(2);
        });
    }

    @Test
    void aMistakeIsNotBlamedOnABeanThatAnotherThreadIsCreating() {
        app(MisspeltFallback.class).run(context -> {
            // The other thread has scanned its class, and has not compiled it yet.
            context.getBean(GuardedMethods.class).of(MisspeltFallback.class);
            assertThat(admitted(context, "valid")).isEqualTo(2);
            assertFails(context, "spar");
        });
    }
}
