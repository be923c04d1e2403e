package dev.resilience.internal.cloud;

import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.settings.SettingsTree;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigureOrder;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;

/**
 * Spring Cloud's breaker factories, unless the application has others. It comes as late as Feign allows, so that it sees
 * them. With {@code resilience.enabled=false} the factories stay, and run only the fallbacks.
 */
@AutoConfiguration(
        afterName = {
            "dev.resilience.autoconfigure.ResilienceAutoConfiguration",
            "org.springframework.cloud.client.CommonsClientAutoConfiguration",
            "org.springframework.cloud.circuitbreaker.resilience4j.Resilience4JAutoConfiguration",
            "org.springframework.cloud.circuitbreaker.resilience4j.ReactiveResilience4JAutoConfiguration",
            "org.springframework.cloud.circuitbreaker.springretry.SpringRetryAutoConfiguration",
            "com.alibaba.cloud.circuitbreaker.sentinel.SentinelCircuitBreakerAutoConfiguration",
            "com.alibaba.cloud.circuitbreaker.sentinel.ReactiveSentinelCircuitBreakerAutoConfiguration"
        },
        beforeName = "org.springframework.cloud.openfeign.FeignAutoConfiguration")
@AutoConfigureOrder(Ordered.LOWEST_PRECEDENCE)
@ConditionalOnClass(name = "org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory")
// In this order: the later ones look for the factories.
@Import({
    BreakerConfigurations.Blocking.class,
    BreakerConfigurations.Reactive.class,
    BreakerConfigurations.FeignClients.class,
    BreakerConfigurations.Routes.class,
    ServiceClientConfiguration.BlockingGroups.class,
    ServiceClientConfiguration.ReactiveGroups.class
})
public final class CloudBreakerAutoConfiguration {
    @Bean
    CloudBreakers resilienceCloudBreakers(ObjectProvider<GuardCompiler> compiler, ObjectProvider<SettingsTree> tree) {
        return new CloudBreakers(compiler, tree);
    }
}
