package dev.resilience.internal.bootstrap;

import dev.resilience.core.DirectBreaker;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.Listener;
import dev.resilience.core.OutcomeClassifier;
import dev.resilience.core.Resilience;
import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.internal.http.gateway.DisabledGatewayConfiguration;
import dev.resilience.web.Canaries;
import dev.resilience.web.LoudestCallers;
import java.util.List;
import java.util.Map;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/**
 * With {@code resilience.enabled=false}, code that injects the starter's beans still runs, with no guards. The main
 * auto-configuration is named as text because it imports this package, and a class reference would form a cycle.
 */
@AutoConfiguration(afterName = "dev.resilience.autoconfigure.ResilienceAutoConfiguration")
@ConditionalOnMissingBean(Engine.class)
@Import(DisabledGatewayConfiguration.class)
public final class DisabledResilienceAutoConfiguration {
    @Bean
    @ConditionalOnMissingBean
    Resilience resilience() {
        return new Unguarded();
    }

    @Bean
    @ConditionalOnMissingBean
    TimeSource resilienceTimeSource() {
        return TimeSource.system();
    }

    /** It stays empty, because no request is counted. */
    @Bean
    @ConditionalOnMissingBean
    LoudestCallers resilienceLoudestCallers() {
        return new LoudestCallers(TimeSource.system());
    }

    @Bean
    @ConditionalOnMissingBean
    Canaries resilienceCanaries() {
        return new Canaries() {
            @Override
            public boolean includes(String canary) {
                return false;
            }

            @Override
            public boolean includes(String canary, Map<String, Object> attributes) {
                return false;
            }
        };
    }

    private static final class Unguarded implements Resilience {
        private final Engine engine = Engine.create(TimeSource.system(), Host.NONE);
        private final Guard none = engine.asGuard(engine.plan(List.of(), List.of()));

        @Override
        public Guard guard(String... names) {
            return none;
        }

        @Override
        public Limiter limiter(String name) {
            return (key, cost) -> true;
        }

        @Override
        public DirectBreaker breaker(String name) {
            return (DirectBreaker) GuardKind.of(Kind.CIRCUIT_BREAKER)
                    .create(engine, name, Map.of("mode", new SettingValue("off", "resilience.enabled")));
        }

        @Override
        public void define(Kind kind, String name, Map<String, ?> settings) {}

        @Override
        public void change(String key, Object value) {}

        @Override
        public void reset(String key) {}

        @Override
        public void addListener(Listener listener) {}

        @Override
        public void addClassifier(OutcomeClassifier classifier) {}

        @Override
        public void close() {}
    }
}
