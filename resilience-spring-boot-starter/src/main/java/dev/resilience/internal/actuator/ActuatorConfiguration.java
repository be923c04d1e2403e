package dev.resilience.internal.actuator;

import dev.resilience.core.spi.Engine;
import dev.resilience.internal.changes.ChangeService;
import dev.resilience.internal.fleet.InstanceName;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.observe.EventLog;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.invoke.OperationInvokerAdvisor;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The endpoints. Each is created only if it is exposed. */
@Configuration(proxyBeanMethods = false)
public final class ActuatorConfiguration {
    @Bean
    @ConditionalOnAvailableEndpoint
    ResilienceEndpoint resilienceEndpoint(GuardCompiler compiler, EventLog events, InstanceName instance) {
        return new ResilienceEndpoint(compiler, events, instance);
    }

    @Bean
    @ConditionalOnAvailableEndpoint
    DegradationEndpoint degradationEndpoint(Engine engine, ChangeService changes, InstanceName instance) {
        return new DegradationEndpoint(engine, changes, instance);
    }

    @Bean
    @ConditionalOnAvailableEndpoint
    ChangesEndpoint resilienceChangesEndpoint(ChangeService changes) {
        return new ChangesEndpoint(changes);
    }

    @Bean
    @ConditionalOnWebApplication
    ActuatorBodies resilienceActuatorBodies(ObjectProvider<PathMappedEndpoints> endpoints) {
        return new ActuatorBodies(endpoints);
    }

    @Bean
    OperationInvokerAdvisor resilienceUnknownKeyCheck() {
        return new UnknownKeyCheck();
    }
}
