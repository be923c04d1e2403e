package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.Engine;
import dev.resilience.internal.context.Publishers;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.internal.sql.DatabaseSettings;
import dev.resilience.internal.transaction.CommitDeadlineCheck;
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

    /** This bean is never lazy, so that its settings are bound before start-up checks for unknown ones. */
    @Bean
    @Lazy(false)
    DatabaseSettings resilienceDatabaseSettings(SettingsTree tree) {
        return tree.section("database", DatabaseSettings.class);
    }

    @Bean
    @Lazy(false)
    InitializingBean resilienceJdbcOptions(
            DataSourcePostProcessor dataSources, Engine engine, DatabaseSettings settings) {
        return () -> dataSources.options().start(engine, settings);
    }

    /**
     * JDBC code on a Reactor scheduler needs context propagation to find its call. Otherwise it could commit late or
     * twice.
     */
    @Bean
    SmartInitializingSingleton resilienceJdbcUnderReactor(
            DataSourcePostProcessor dataSources, GuardCompiler compiler, ApplicationContext context) {
        return () -> {
            if (compiler.inventory().watchesJdbcInPublishers()
                    || context.containsBean("resilienceWebFluxContextPropagation")) {
                compiler.ruleUsages().nowAndOnChange(() -> {
                    if (dataSources.watchesAllConnections()) {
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
        static CommitDeadlineCheck resilienceCommitDeadlineCheck() {
            return new CommitDeadlineCheck();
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

    /**
     * Boot reads a pool's metrics from its fields, which are empty in a proxy. So its providers get the pool itself.
     */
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
