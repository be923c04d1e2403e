package dev.resilience.r2dbc;

import dev.resilience.aop.Catalog;
import dev.resilience.core.Kind;
import dev.resilience.reactive.Publishers;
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
    static ConnectionFactories resilienceConnectionFactories(ConfigurableListableBeanFactory beans) {
        return new ConnectionFactories(beans);
    }

    @Bean
    @Lazy(false)
    InitializingBean resilienceR2dbcSwitch(ConnectionFactories factories, Catalog catalog) {
        return () -> catalog.registry().watch(guard -> {
            if (guard.kind() == Kind.TIMEOUT || guard.kind() == Kind.RETRY) {
                factories.watchAll();
            }
        });
    }

    /** Code that ends in {@code block()} or {@code toFuture()} borrows its later connections on the driver's threads. */
    @Bean
    SmartInitializingSingleton resilienceR2dbcUnderPlainCalls(ConnectionFactories factories, Catalog catalog) {
        return () -> {
            if (factories.areWatched() && catalog.guardsPlainCalls()) {
                Publishers.carryContextToThreads();
            }
        };
    }

    @Bean
    SmartInitializingSingleton resilienceR2dbcCheck(ConnectionFactories factories) {
        return factories::checkAllCanBeWatched;
    }
}
