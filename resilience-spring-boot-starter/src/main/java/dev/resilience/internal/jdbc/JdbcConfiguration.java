package dev.resilience.internal.jdbc;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import dev.resilience.internal.context.Publishers;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.internal.sql.DatabaseSettings;
import dev.resilience.internal.transaction.CommitGate;
import dev.resilience.internal.transaction.PersistenceContexts;
import javax.sql.DataSource;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** The beans that apply deadlines and gates to JDBC, and tell retries what was written. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "javax.sql.DataSource")
public final class JdbcConfiguration {
    @Bean
    static DataSourcePostProcessor resilienceDataSources() {
        return new DataSourcePostProcessor();
    }

    /** It is never lazy, so that its settings are claimed before start-up looks for unknown ones. */
    @Bean
    @Lazy(false)
    DatabaseSettings resilienceDatabaseSettings(SettingsTree tree) {
        return tree.section("database", DatabaseSettings.class);
    }

    @Bean
    @Lazy(false)
    InitializingBean resilienceJdbcSwitch(
            DataSourcePostProcessor dataSources, Engine engine, DatabaseSettings settings) {
        dataSources.switches().start(engine.overload(), settings);
        return () -> engine.watch(guard -> {
            if (guard.kind().is(Kind.TIMEOUT) || guard.kind().is(Kind.RETRY)) {
                dataSources.switches().wrapAll();
            }
        });
    }

    /**
     * JDBC code on a Reactor scheduler finds its call through its thread. Without it, it could commit late or twice.
     */
    @Bean
    SmartInitializingSingleton resilienceJdbcUnderReactor(
            DataSourcePostProcessor dataSources, GuardCompiler compiler, ApplicationContext context) {
        return () -> {
            if (compiler.inventory().watchesJdbcInPublishers()
                    || context.containsBean("resilienceWebFluxContextPropagation")) {
                compiler.ruleUsages().nowAndOnChange(() -> {
                    if (dataSources.wrapsAllConnections()) {
                        Publishers.carryContextToThreads();
                    }
                });
            }
        };
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.transaction.TransactionExecutionListener")
    static final class Commits {
        @Bean
        static CommitGate resilienceCommitGate() {
            return new CommitGate();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {"org.springframework.orm.jpa.EntityManagerHolder", "jakarta.persistence.EntityManager"})
    static final class Jpa {
        /** Makes the warning about a missing Spring field appear at start-up, and not on the first retry. */
        @Bean
        SmartInitializingSingleton resiliencePersistenceContextCheck() {
            return PersistenceContexts::canCountUses;
        }
    }

    /** Boot reads a pool's figures from its fields, which a proxy lacks. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = {
                "org.springframework.boot.jdbc.metadata.DataSourcePoolMetadataProvider",
                "org.springframework.jdbc.datasource.DelegatingDataSource"
            })
    static final class PoolMetrics {
        @Bean
        static BeanPostProcessor resiliencePoolMetrics() {
            return new BeanPostProcessor() {
                @Override
                public Object postProcessAfterInitialization(Object bean, String name) {
                    if (bean instanceof DataSourcePoolMetadataProvider provider
                            && bean.getClass().isSynthetic()) {
                        return (DataSourcePoolMetadataProvider)
                                source -> provider.getDataSourcePoolMetadata(pool(source));
                    }
                    return bean;
                }
            };
        }

        private static DataSource pool(DataSource source) {
            DataSource found = source instanceof DelegatingDataSource wrapper ? wrapper.getTargetDataSource() : null;
            Object inner = found != null ? found : AopProxyUtils.getSingletonTarget(source);
            return inner instanceof DataSource pool ? pool(pool) : source;
        }
    }
}
