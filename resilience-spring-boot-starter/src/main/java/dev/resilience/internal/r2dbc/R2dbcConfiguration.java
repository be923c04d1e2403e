package dev.resilience.internal.r2dbc;

import dev.resilience.core.spi.Engine;
import dev.resilience.internal.context.Publishers;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.methods.RuleUsages;
import dev.resilience.internal.sql.DatabaseSettings;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** The beans that watch R2DBC connections. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = {"io.r2dbc.spi.ConnectionFactory", "reactor.core.publisher.Mono"})
public final class R2dbcConfiguration {
    @Bean
    static ConnectionFactoryPostProcessor resilienceConnectionFactories(ConfigurableListableBeanFactory beans) {
        return new ConnectionFactoryPostProcessor(beans);
    }

    @Bean
    @Lazy(false)
    InitializingBean resilienceR2dbcOptions(
            ConnectionFactoryPostProcessor factories, Engine engine, DatabaseSettings settings) {
        return () -> factories.options().start(engine, settings);
    }

    /** Code that ends in {@code block()} or {@code toFuture()} borrows its later connections on the driver's threads. */
    @Bean
    SmartInitializingSingleton resilienceR2dbcUnderPlainCalls(
            ConnectionFactoryPostProcessor factories, GuardCompiler compiler) {
        return () -> {
            boolean plain = compiler.inventory().guardsPlainCalls();
            RuleUsages rules = compiler.ruleUsages();
            rules.nowAndOnChange(() -> {
                if (factories.watchesAllConnections() && (plain || rules.hasCreatedStandalone())) {
                    Publishers.carryContextToThreads();
                }
            });
        };
    }

    @Bean
    SmartInitializingSingleton resilienceR2dbcCheck(ConnectionFactoryPostProcessor factories) {
        return factories::checkAllCanBeWatched;
    }
}
