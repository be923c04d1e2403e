package dev.resilience.internal.http;

import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Engine;
import dev.resilience.internal.fleet.RefusalSearch;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.refusals.RefusalLog;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.web.CallerResolver;
import dev.resilience.web.Canaries;
import dev.resilience.web.LoudestCallers;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The beans of the HTTP rule engine. They need no server, so the settings are also checked in a test without one. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.web.util.pattern.PathPattern")
public final class HttpConfiguration {
    @Bean
    LoudestCallers resilienceLoudestCallers(TimeSource time) {
        return new LoudestCallers(time);
    }

    @Bean
    CallerLookup resilienceCallerLookup(Engine engine, ObjectProvider<CallerResolver> resolver) {
        return new CallerLookup(engine.host(), resolver);
    }

    @Bean
    HttpRuleEngine resilienceHttpRuleEngine(
            SettingsTree tree,
            GuardCompiler compiler,
            LoudestCallers loudest,
            RefusalLog refusals,
            CallerLookup lookup,
            ApplicationContext context) {
        return new HttpRuleEngine(tree, compiler, loudest, refusals, lookup, context);
    }

    @Bean
    Canaries resilienceCanaries(HttpRuleEngine engine) {
        return engine.canaries();
    }

    @Bean
    HttpRules resilienceHttpRules(HttpRuleEngine engine) {
        return engine.rules();
    }

    @Bean
    @ConditionalOnAvailableEndpoint
    CallersEndpoint resilienceCallersEndpoint(
            LoudestCallers loudest, RefusalLog log, RefusalSearch search, Engine engine, HttpRuleEngine rules) {
        log.enable();
        return new CallersEndpoint(loudest, search, engine, rules);
    }
}
