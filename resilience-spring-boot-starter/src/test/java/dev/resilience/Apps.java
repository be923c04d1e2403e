package dev.resilience;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.SharedState;
import dev.resilience.core.spi.settings.SettingsException;
import dev.resilience.internal.bootstrap.DisabledResilienceAutoConfiguration;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.NestedExceptionUtils;

/** Small applications with the starter, on a manual clock. */
public final class Apps {
    private Apps() {}

    public static ApplicationContextRunner with(Class<?>... beans) {
        return new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        AopAutoConfiguration.class,
                        ResilienceAutoConfiguration.class,
                        DisabledResilienceAutoConfiguration.class))
                .withBean(ManualTime.class)
                .withUserConfiguration(beans);
    }

    /** The mistakes that stop this application's start-up. */
    public static List<String> mistakesOf(ApplicationContextRunner app) {
        List<String> mistakes = new ArrayList<>();
        app.run(context -> {
            assertThat(context).hasFailed();
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure());
            assertThat(cause).isInstanceOf(SettingsException.class);
            mistakes.addAll(((SettingsException) cause).mistakes());
        });
        return mistakes;
    }

    /** Runs the work on this thread. Once that many timers are set, another thread moves the clock until it ends. */
    public static <T> T whileTimePasses(ManualTime clock, int timers, Supplier<T> work) {
        AtomicBoolean ended = new AtomicBoolean();
        CompletableFuture<Void> ticking = CompletableFuture.runAsync(
                () -> {
                    for (boolean begun = false; !ended.get(); LockSupport.parkNanos(5_000_000)) {
                        begun |= clock.timers() >= timers;
                        clock.advance(Duration.ofMillis(begun ? 5 : 0));
                    }
                },
                task -> new Thread(task).start());
        try {
            return work.get();
        } finally {
            ended.set(true);
            ticking.join();
        }
    }

    public static long count(Engine engine, Kind kind, String name, String outcome) {
        return engine.get(GuardKind.of(kind), name).counts().get(outcome).sum();
    }

    /** A host for an engine outside Spring, whose limits are shared there. */
    public static Host sharing(Supplier<SharedState> state) {
        return new Host() {
            @Override
            public SharedState sharedState() {
                return state.get();
            }
        };
    }
}
