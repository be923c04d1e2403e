package dev.resilience.internal.observe;

import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Engine;
import dev.resilience.internal.changes.ChangeService;
import dev.resilience.internal.redis.RedisSupport;
import dev.resilience.internal.refusals.RefusalLog;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.handler.TracingObservationHandler.TracingContext;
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
    GuardMeters resilienceMeters(Engine engine, ChangeService changes) {
        return new GuardMeters(engine, changes);
    }

    @Bean
    GuardHealth resilienceHealthDetails(Engine engine, RedisSupport redis) {
        return new GuardHealth(engine, redis::health);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.tracing.Tracer")
    static final class Tracing {
        @Bean
        SmartInitializingSingleton resilienceSpanEvents(
                Engine engine, TimeSource time, ObjectProvider<Tracer> tracers) {
            return () -> tracers.ifUnique(tracer -> engine.addListener(new SpanEvents(tracer, time)));
        }

        @Bean
        SmartInitializingSingleton resilienceTraceIds(RefusalLog refusals, ObjectProvider<Tracer> tracers) {
            return () -> tracers.ifUnique(tracer -> refusals.traceWith(observation -> {
                TracingContext traced = observation == null ? null : observation.get(TracingContext.class);
                Span span = traced == null ? tracer.currentSpan() : traced.getSpan();
                return span == null ? null : span.context().traceId();
            }));
        }
    }
}
