package dev.resilience.internal.console;

import dev.resilience.core.spi.Engine;
import dev.resilience.internal.fleet.FleetView;
import dev.resilience.internal.fleet.InstanceName;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The console for the application's web stack. Nothing is sampled unless it is exposed. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication
@ConditionalOnAvailableEndpoint(endpoint = ServletConsole.class, exposure = EndpointExposure.WEB)
public final class ConsoleConfiguration {
    @Bean
    Timeline resilienceTimeline(Engine engine, InstanceName instance) {
        return new Timeline(engine, instance::name);
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    ServletConsole resilienceServletConsole(Timeline timeline, FleetView fleet, ApplicationContext context) {
        return new ServletConsole(timeline, fleet, context);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnAvailableEndpoint(endpoint = ServletConsole.class, exposure = EndpointExposure.WEB)
    static final class Reactive {
        @Bean
        ReactiveConsole resilienceReactiveConsole(Timeline timeline, FleetView fleet, ApplicationContext context) {
            return new ReactiveConsole(timeline, fleet, context);
        }
    }
}
