package dev.resilience.actuator;

import dev.resilience.aop.Catalog;
import dev.resilience.changes.Changes;
import dev.resilience.observe.EventLog;
import dev.resilience.web.ActuatorBodies;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The endpoints, each where it is exposed. */
@Configuration(proxyBeanMethods = false)
public final class ActuatorConfiguration {
    @Bean
    @ConditionalOnAvailableEndpoint
    ResilienceEndpoint resilienceEndpoint(Catalog catalog, EventLog events) {
        return new ResilienceEndpoint(catalog, events);
    }

    @Bean
    @ConditionalOnAvailableEndpoint
    DegradationEndpoint degradationEndpoint(Catalog catalog, Changes changes) {
        return new DegradationEndpoint(catalog.registry(), changes);
    }

    @Bean
    @ConditionalOnAvailableEndpoint
    ChangesEndpoint resilienceChangesEndpoint(Changes changes) {
        return new ChangesEndpoint(changes);
    }

    @Bean
    @ConditionalOnWebApplication
    ActuatorBodies resilienceActuatorBodies(ObjectProvider<PathMappedEndpoints> endpoints) {
        return new ActuatorBodies(endpoints);
    }

    @Bean
    OperationInvokerAdvisor resilienceStrictWrites() {
        return new StrictWrites();
    }
}
