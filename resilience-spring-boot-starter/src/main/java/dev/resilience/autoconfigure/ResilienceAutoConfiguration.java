package dev.resilience.autoconfigure;

import dev.resilience.actuator.ActuatorConfiguration;
import dev.resilience.aop.AopConfiguration;
import dev.resilience.aop.Catalog;
import dev.resilience.aop.GuardAdvisor;
import dev.resilience.aop.GuardedMethods;
import dev.resilience.cache.CacheConfiguration;
import dev.resilience.changes.Changes;
import dev.resilience.changes.ChangesConfiguration;
import dev.resilience.config.SettingsTree;
import dev.resilience.console.ConsoleConfiguration;
import dev.resilience.context.ContextConfiguration;
import dev.resilience.core.Listener;
import dev.resilience.core.Resilience;
import dev.resilience.core.TimeSource;
import dev.resilience.core.internal.Registry;
import dev.resilience.core.settings.Schema;
import dev.resilience.drills.Drill;
import dev.resilience.host.Failures;
import dev.resilience.host.SpringHost;
import dev.resilience.host.StandaloneKeyCheck;
import dev.resilience.jdbc.JdbcConfiguration;
import dev.resilience.messaging.MessagingConfiguration;
import dev.resilience.observe.EventLog;
import dev.resilience.observe.ObserveConfiguration;
import dev.resilience.overload.AcceptThread;
import dev.resilience.overload.ServerQueue;
import dev.resilience.r2dbc.R2dbcConfiguration;
import dev.resilience.redis.RedisSettings;
import dev.resilience.redis.Sharing;
import dev.resilience.web.HttpSettings;
import dev.resilience.web.Problems;
import dev.resilience.web.client.ClientConfiguration;
import dev.resilience.web.gateway.GatewayConfiguration;
import dev.resilience.web.reactive.WebFluxConfiguration;
import dev.resilience.web.rules.RulesConfiguration;
import dev.resilience.web.rules.Sections;
import dev.resilience.web.servlet.ServletConfiguration;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/** The starter's beans. The first three serve proxy creation, and so depend on no bean of the application. */
@AutoConfiguration(after = AopAutoConfiguration.class)
@Conditional(OnEnabled.class)
@Import({
    ResilienceAutoConfiguration.Proxies.class,
    AopConfiguration.class,
    ChangesConfiguration.class,
    ActuatorConfiguration.class,
    ConsoleConfiguration.class,
    JdbcConfiguration.class,
    R2dbcConfiguration.class,
    CacheConfiguration.class,
    MessagingConfiguration.class,
    RulesConfiguration.class,
    GatewayConfiguration.class,
    ContextConfiguration.class,
    ClientConfiguration.class,
    ObserveConfiguration.class,
    ServletConfiguration.class,
    WebFluxConfiguration.class
})
public final class ResilienceAutoConfiguration {
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static SettingsTree resilienceSettingsTree(ConfigurableEnvironment environment) {
        return new SettingsTree(environment);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static GuardedMethods resilienceGuardedMethods(Environment environment, SettingsTree tree) {
        return new GuardedMethods(environment, tree);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static GuardAdvisor resilienceGuardAdvisor(GuardedMethods methods, ObjectProvider<Catalog> catalog) {
        return new GuardAdvisor(methods, catalog::getObject);
    }

    @Bean
    @ConditionalOnMissingBean
    TimeSource resilienceTimeSource() {
        return TimeSource.system();
    }

    @Bean
    HttpSettings resilienceHttpSettings(SettingsTree tree) {
        return tree.bind("resilience.http", new Schema<>(HttpSettings.class), Sections.flat(tree));
    }

    @Bean
    Sharing resilienceSharing(ApplicationContext context, SettingsTree tree) {
        return new Sharing(context, tree.section("redis", RedisSettings.class));
    }

    /** It takes the sections' beans so that each has made its claim, and reported its mistakes, before any check. */
    @Bean
    Catalog resilienceCatalog(
            SettingsTree tree,
            GuardedMethods methods,
            TimeSource time,
            ConfigurableListableBeanFactory beans,
            Sharing sharing,
            HttpSettings http) {
        boolean hasResolver = Sections.hasResolver(beans);
        Registry registry = new Registry(
                time,
                new SpringHost(
                        new Failures(tree.starter().businessErrors(), beans),
                        hasResolver || ClassUtils.isPresent(SpringHost.SECURITY_TYPE, beans.getBeanClassLoader()),
                        hasResolver || Sections.flat(tree).containsKey("tenant")));
        registry.engine().shareThrough(sharing::limits);
        registry.addListener(beans.getBean(EventLog.class)::on);
        Catalog catalog = new Catalog(tree, methods, registry, beans);
        if (tree.starter().faultsAllowed()) {
            Drill.addToEveryGuard(registry, catalog::onlyRulesUse);
        }
        return catalog;
    }

    @Bean
    StandaloneKeyCheck resilienceStandaloneKeyCheck(Catalog catalog, SettingsTree tree) {
        return new StandaloneKeyCheck(catalog.registry(), tree);
    }

    /** With no Spring Web nothing applies the HTTP settings, but a worker may share its file with a service that does. */
    @Bean
    @ConditionalOnMissingClass("org.springframework.web.util.pattern.PathPattern")
    Catalog.Client resilienceUnservedHttpSettings(SettingsTree tree, Catalog catalog) {
        Sections.claimUnserved(tree, catalog);
        return () -> {};
    }

    /** Code may ask for a guard in its constructor, so all that is known is compiled first. */
    @Bean(destroyMethod = "")
    Resilience resilience(Catalog catalog, Changes changes) {
        catalog.compile();
        changes.load();
        return catalog.registry();
    }

    @Bean
    SmartInitializingSingleton resilienceStartUpCheck(
            Catalog catalog, GuardAdvisor advisor, Changes changes, ObjectProvider<Listener> listeners) {
        return () -> {
            listeners.orderedStream().forEach(catalog.registry()::addListener);
            catalog.finish();
            changes.start();
            advisor.started();
        };
    }

    @Bean
    @ConditionalOnWebApplication
    Problems resilienceProblems(HttpSettings http) {
        return new Problems(http);
    }

    @Bean
    @ConditionalOnWebApplication
    ServerQueue resilienceServerQueue(Catalog catalog, ApplicationContext context) {
        return new ServerQueue(catalog.registry(), context);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "reactor.netty.http.server.HttpServer")
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static final class Netty {
        @Bean
        static AcceptThread resilienceAcceptThread(ObjectProvider<Catalog> catalog) {
            return new AcceptThread(
                    () -> catalog.getObject().registry().shedding().inUse());
        }
    }

    /** Keeps the annotations working where {@code spring.aop.auto} is false. */
    static final class Proxies implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
