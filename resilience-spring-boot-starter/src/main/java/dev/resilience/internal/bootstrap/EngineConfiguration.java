package dev.resilience.internal.bootstrap;

import dev.resilience.aop.GuardAdvisor;
import dev.resilience.changes.ChangeStore;
import dev.resilience.core.Listener;
import dev.resilience.core.OutcomeClassifier;
import dev.resilience.core.Resilience;
import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.settings.Mode;
import dev.resilience.core.spi.settings.Schema;
import dev.resilience.internal.cache.DegradationTracker;
import dev.resilience.internal.changes.ChangeService;
import dev.resilience.internal.changes.StoreSettings;
import dev.resilience.internal.context.TaskExecutors;
import dev.resilience.internal.drills.Drill;
import dev.resilience.internal.failures.ExceptionClassifier;
import dev.resilience.internal.http.HttpProperties;
import dev.resilience.internal.http.HttpSettings;
import dev.resilience.internal.http.ProblemResponses;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.methods.GuardInterceptor;
import dev.resilience.internal.methods.GuardedMethods;
import dev.resilience.internal.methods.StandaloneKeyCheck;
import dev.resilience.internal.observe.EventLog;
import dev.resilience.internal.overload.AcceptThread;
import dev.resilience.internal.overload.ServerQueue;
import dev.resilience.internal.redis.RedisSettings;
import dev.resilience.internal.redis.RedisSupport;
import dev.resilience.internal.refusals.RefusalLog;
import dev.resilience.internal.settings.SettingsTree;
import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.support.TestContexts;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/**
 * The engine, and the beans that configure it from the settings. The first three are needed to create proxies, so they
 * depend on no bean of the application.
 */
@Configuration(proxyBeanMethods = false)
@Import(EngineConfiguration.AutoProxyRegistrar.class)
public final class EngineConfiguration {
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
    static GuardAdvisor resilienceGuardAdvisor(GuardedMethods methods, ObjectProvider<GuardCompiler> compiler) {
        GuardInterceptor interceptor = new GuardInterceptor(methods, compiler::getObject);
        return new GuardAdvisor(interceptor.pointcut(), interceptor);
    }

    @Bean
    @ConditionalOnMissingBean
    TimeSource resilienceTimeSource() {
        return TimeSource.system();
    }

    @Bean
    HttpSettings resilienceHttpSettings(SettingsTree tree) {
        return tree.bind("resilience.http", new Schema<>(HttpSettings.class), HttpProperties.flat(tree));
    }

    @Bean
    RedisSupport resilienceRedisSupport(ApplicationContext context, SettingsTree tree) {
        return new RedisSupport(context, tree.section("redis", RedisSettings.class));
    }

    @Bean
    Engine resilienceEngine(
            SettingsTree tree,
            TimeSource time,
            ConfigurableListableBeanFactory beans,
            RedisSupport redis,
            DegradationTracker degradations,
            TaskExecutors executors,
            RefusalLog refusals,
            EventLog log) {
        // A test of a part of the application may have left the resolver out.
        boolean hasResolver = HttpProperties.hasResolver(beans) || TestContexts.isPartialTest(beans);
        Engine engine = Engine.create(
                time,
                new SpringHost(
                        new ExceptionClassifier(tree.starter().businessErrors(), beans),
                        hasResolver || ClassUtils.isPresent(Libraries.SECURITY_TYPE, beans.getBeanClassLoader()),
                        hasResolver || HttpProperties.flat(tree).containsKey("tenant"),
                        redis,
                        degradations,
                        executors,
                        refusals));
        engine.addListener(log::on);
        return engine;
    }

    /**
     * The unused HTTP settings parameter makes Spring bind them, and so report their mistakes, before any check runs.
     */
    @Bean
    GuardCompiler resilienceGuardCompiler(
            SettingsTree tree,
            GuardedMethods methods,
            Engine engine,
            ConfigurableListableBeanFactory beans,
            HttpSettings http) {
        GuardCompiler compiler = new GuardCompiler(tree, methods, engine, beans);
        if (tree.starter().faultsAllowed()) {
            Drill.addToEveryGuard(engine, compiler.inventory()::onlyRulesUse);
        }
        return compiler;
    }

    @Bean
    StandaloneKeyCheck resilienceStandaloneKeyCheck(Engine engine, SettingsTree tree) {
        return new StandaloneKeyCheck(engine, tree);
    }

    /**
     * Without Spring Web nothing applies the HTTP settings. They are still accepted, because a worker may share its
     * configuration file with a web service.
     */
    @Bean
    @ConditionalOnMissingClass("org.springframework.web.util.pattern.PathPattern")
    GuardCompiler.Client resilienceUnservedHttpSettings(SettingsTree tree, GuardCompiler compiler) {
        HttpProperties.claimUnserved(tree, compiler);
        return () -> {};
    }

    /** A bean may ask for a guard in its constructor, so all guards known so far are compiled first. */
    @Bean(destroyMethod = "")
    Resilience resilience(GuardCompiler compiler, ChangeService changes) {
        compiler.compile();
        changes.load();
        return compiler.engine().resilience();
    }

    @Bean
    SmartInitializingSingleton resilienceStartUpCheck(
            GuardCompiler compiler,
            GuardAdvisor advisor,
            ChangeService changes,
            ObjectProvider<Listener> listeners,
            ObjectProvider<OutcomeClassifier> classifiers) {
        return () -> {
            listeners.orderedStream().forEach(compiler.engine()::addListener);
            classifiers.orderedStream().forEach(compiler.engine()::addClassifier);
            compiler.finish();
            changes.start();
            ((GuardInterceptor) advisor.getAdvice()).started();
        };
    }

    @Bean
    @ConditionalOnWebApplication
    ProblemResponses resilienceProblemResponses(HttpSettings http) {
        return new ProblemResponses(http);
    }

    @Bean
    @ConditionalOnWebApplication
    ServerQueue resilienceServerQueue(Engine engine, ApplicationContext context) {
        return new ServerQueue(engine, context);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "reactor.netty.http.server.HttpServer")
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static final class Netty {
        @Bean
        static AcceptThread resilienceAcceptThread(ObjectProvider<Engine> engine, ApplicationContext context) {
            return new AcceptThread(() -> {
                OverloadControl overload = engine.getObject().overload();
                return overload.inUse() || (overload.mode() != Mode.OFF && mayGainPriorities(context));
            });
        }

        /**
         * The port is bound only once, so the thread must already exist when a change or a refresh adds the first
         * priority.
         */
        private static boolean mayGainPriorities(ApplicationContext context) {
            Environment settings = context.getEnvironment();
            String access = settings.getProperty(
                    "management.endpoint.resiliencechanges.access",
                    settings.getProperty("management.endpoints.access.default", ""));
            return access.equalsIgnoreCase("unrestricted")
                    || context.getBean(StoreSettings.class).type() == StoreSettings.Type.REDIS
                    || context.getBeanNamesForType(ChangeStore.class, false, false).length > 0
                    || (context.containsBean("configDataContextRefresher")
                            && (settings.containsProperty("spring.config.import")
                                    || settings.containsProperty("spring.config.import[0]")))
                    || context.containsBean("legacyContextRefresher");
        }
    }

    /** Keeps the annotations working where {@code spring.aop.auto} is false. */
    static final class AutoProxyRegistrar implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
