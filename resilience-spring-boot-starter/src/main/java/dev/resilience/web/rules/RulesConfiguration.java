package dev.resilience.web.rules;

import dev.resilience.aop.Catalog;
import dev.resilience.config.SettingsTree;
import dev.resilience.core.TimeSource;
import dev.resilience.web.CallerResolver;
import dev.resilience.web.LoudestCallers;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The engine's beans. They need no server, so the settings are checked in a test without one too. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.web.util.pattern.PathPattern")
public final class RulesConfiguration {
    @Bean
    LoudestCallers resilienceLoudestCallers(TimeSource time) {
        return new LoudestCallers(time);
    }

    @Bean
    CallerLookup resilienceCallerLookup(Catalog catalog, ObjectProvider<CallerResolver> resolver) {
        return new CallerLookup(catalog.registry().engine().host(), resolver);
    }

    @Bean
    FrontDoor resilienceFrontDoor(
            SettingsTree tree,
            Catalog catalog,
            LoudestCallers loudest,
            CallerLookup lookup,
            ApplicationContext context) {
        return new FrontDoor(tree, catalog, loudest, lookup, context);
    }

    @Bean
    @ConditionalOnAvailableEndpoint
    CallersEndpoint resilienceCallersEndpoint(LoudestCallers loudest) {
        return new CallersEndpoint(loudest);
    }
}
