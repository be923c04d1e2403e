package dev.resilience.autoconfigure;

import dev.resilience.internal.actuator.ActuatorConfiguration;
import dev.resilience.internal.bootstrap.EngineConfiguration;
import dev.resilience.internal.bootstrap.FleetConfiguration;
import dev.resilience.internal.cache.CacheConfiguration;
import dev.resilience.internal.changes.ChangesConfiguration;
import dev.resilience.internal.console.ConsoleConfiguration;
import dev.resilience.internal.context.ContextConfiguration;
import dev.resilience.internal.feign.FeignConfiguration;
import dev.resilience.internal.http.HttpConfiguration;
import dev.resilience.internal.http.gateway.GatewayConfiguration;
import dev.resilience.internal.http.server.TomcatConfiguration;
import dev.resilience.internal.http.servlet.ServletConfiguration;
import dev.resilience.internal.http.webflux.WebFluxConfiguration;
import dev.resilience.internal.httpclient.HttpClientConfiguration;
import dev.resilience.internal.jdbc.JdbcConfiguration;
import dev.resilience.internal.messaging.MessagingConfiguration;
import dev.resilience.internal.methods.MethodsConfiguration;
import dev.resilience.internal.observe.ObserveConfiguration;
import dev.resilience.internal.r2dbc.R2dbcConfiguration;
import dev.resilience.internal.settings.OnEnabledCondition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;

/**
 * Adds the starter to an application, unless {@code resilience.enabled} is false. Boot finds it by itself. Name it only to
 * import it into a test slice.
 */
@AutoConfiguration(after = AopAutoConfiguration.class)
@Conditional(OnEnabledCondition.class)
@Import({
    MethodsConfiguration.class,
    ChangesConfiguration.class,
    ActuatorConfiguration.class,
    ConsoleConfiguration.class,
    FleetConfiguration.class,
    JdbcConfiguration.class,
    R2dbcConfiguration.class,
    CacheConfiguration.class,
    MessagingConfiguration.class,
    HttpConfiguration.class,
    GatewayConfiguration.class,
    ContextConfiguration.class,
    HttpClientConfiguration.class,
    FeignConfiguration.class,
    ObserveConfiguration.class,
    TomcatConfiguration.class,
    ServletConfiguration.class,
    WebFluxConfiguration.class,
    EngineConfiguration.class
})
public final class ResilienceAutoConfiguration {}
