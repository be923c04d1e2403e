package dev.resilience.observe;

import dev.resilience.aop.Catalog;
import dev.resilience.changes.Changes;
import dev.resilience.core.TimeSource;
import dev.resilience.redis.Sharing;
import io.micrometer.tracing.Tracer;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Meters, health, log lines and, where the application traces, span events. */
@Configuration(proxyBeanMethods = false)
@Import(HealthRegistrar.class)
public final class ObserveConfiguration {
    @Bean
    EventLog resilienceEventLog(TimeSource time) {
        return new EventLog(time);
    }

    @Bean
    GuardMeters resilienceMeters(Catalog catalog, Changes changes) {
        return new GuardMeters(catalog.registry(), changes);
    }

    @Bean
    GuardHealth resilienceHealthDetails(Catalog catalog, Sharing sharing) {
        return new GuardHealth(catalog.registry(), sharing::health);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.tracing.Tracer")
    static final class Tracing {
        @Bean
        SmartInitializingSingleton resilienceSpanEvents(
                Catalog catalog, TimeSource time, ObjectProvider<Tracer> tracers) {
            return () -> tracers.ifUnique(tracer -> catalog.registry().addListener(new SpanEvents(tracer, time)));
        }
    }
}
