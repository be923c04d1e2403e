package dev.resilience.internal.bootstrap;

import dev.resilience.core.spi.Engine;
import dev.resilience.internal.changes.ChangeService;
import dev.resilience.internal.fleet.FleetReader;
import dev.resilience.internal.fleet.FleetReporter;
import dev.resilience.internal.fleet.FleetView;
import dev.resilience.internal.fleet.InstanceName;
import dev.resilience.internal.fleet.RefusalSearch;
import dev.resilience.internal.fleet.SettingsState;
import dev.resilience.internal.redis.RedisSupport;
import dev.resilience.internal.refusals.RefusalLog;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** The view of all instances, and the record of refusals. These beans start threads only with the Redis store. */
@Configuration(proxyBeanMethods = false)
public final class FleetConfiguration {
    @Bean
    InstanceName resilienceInstanceName(Environment environment) {
        return new InstanceName(environment);
    }

    @Bean
    RefusalLog resilienceRefusalLog() {
        return new RefusalLog();
    }

    @Bean
    FleetReporter resilienceFleetReporter(
            RedisSupport redis, InstanceName instance, Engine engine, ChangeService changes, RefusalLog refusals) {
        return new FleetReporter(
                redis.fleet(),
                instance,
                engine,
                () -> new SettingsState(
                        changes.version(false), changes.skipped().size(), changes.localCount(), changes.storeFailure()),
                refusals);
    }

    /** The unused parameter makes Spring open the store first. */
    @Bean
    FleetReader resilienceFleetReader(RedisSupport redis, ChangeService unused) {
        return new FleetReader(redis.fleet());
    }

    @Bean
    FleetView resilienceFleetView(FleetReader reader, InstanceName instance) {
        return new FleetView(reader, instance);
    }

    @Bean
    RefusalSearch resilienceRefusalSearch(RefusalLog refusals, FleetReader reader, InstanceName instance) {
        return new RefusalSearch(refusals, reader, instance);
    }
}
