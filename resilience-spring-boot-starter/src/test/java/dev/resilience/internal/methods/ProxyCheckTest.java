package dev.resilience.internal.methods;

import static dev.resilience.internal.methods.Limits.admitted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.RateLimited;
import java.lang.reflect.Proxy;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.PriorityOrdered;

@SuppressWarnings("UnusedVariable")
class ProxyCheckTest {
    static class Accounts implements Runnable {
        @Override
        @RateLimited("1/h")
        public void run() {}
    }

    abstract static class Early implements BeanPostProcessor, PriorityOrdered {
        @Override
        public int getOrder() {
            return 0;
        }
    }

    static class Realm {
        @Bean
        static Early realm(Runnable accounts) {
            return new Early() {};
        }
    }

    static class FactoryProcessor {
        @Bean
        static BeanFactoryPostProcessor realm(Runnable accounts) {
            return factory -> {};
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Realm.class, FactoryProcessor.class})
    void aBeanThatAPostProcessorNeedsTooEarlyStopsStartUp(Class<?> processor) {
        assertThat(Apps.mistakesOf(Apps.with(Accounts.class, processor)))
                .singleElement()
                .asString()
                .contains("Accounts.run()", "has no proxy", "first by \"realm\"", "@Lazy");
    }

    static class AccountsFactory implements FactoryBean<Runnable> {
        @Override
        public Runnable getObject() {
            return new Accounts();
        }

        @Override
        public Class<?> getObjectType() {
            return Runnable.class;
        }
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void theStarterMakesNoBeanIneligibleForPostProcessing(CapturedOutput log) {
        Apps.with().run(context -> assertThat(context).hasNotFailed());
        assertThat(log).doesNotContain("is not eligible");
    }

    @Test
    void theProductOfAFactoryBeanIsCheckedToo() {
        assertThat(Apps.mistakesOf(Apps.with(AccountsFactory.class, Realm.class)))
                .singleElement()
                .asString()
                .contains("Accounts.run()", "has no proxy");
    }

    static class LazyRealm {
        @Bean
        static Early realm(@Lazy Runnable accounts) {
            return new Early() {};
        }
    }

    @Test
    void theAdvisedFixWorks() {
        Apps.with(Accounts.class, LazyRealm.class)
                .run(context ->
                        assertThat(admitted(context.getBean(Runnable.class))).isEqualTo(1));
    }

    @Aspect
    static class GuardedAspect extends Accounts {}

    static class OwnProxy {
        @Bean
        Runnable accounts() {
            return (Runnable) new ProxyFactory(new Accounts()).getProxy();
        }
    }

    @Test
    void anAspectAndAnObjectThatSpringDidNotCreateStopStartUp() {
        assertThat(Apps.mistakesOf(Apps.with(GuardedAspect.class)))
                .singleElement()
                .asString()
                .contains("Move the method to an ordinary bean");
        assertThat(Apps.mistakesOf(Apps.with(OwnProxy.class)))
                .singleElement()
                .asString()
                .contains("make the wrapped object a bean");
        assertThat(Apps.mistakesOf(Apps.with()
                        .withInitializer(
                                context -> context.getBeanFactory().registerSingleton("accounts", new Accounts()))))
                .singleElement()
                .asString()
                .contains("registered as an existing instance");
    }

    static class Wider extends Accounts {
        @RateLimited("1/h")
        public void export() {}
    }

    @Test
    void aMethodThatAJdkProxyLacksStopsStartUpOrTheCreationOfALazyBean() {
        ApplicationContextRunner app = Apps.with().withPropertyValues("spring.aop.proxy-target-class=false");
        assertThat(Apps.mistakesOf(app.withBean(Wider.class)))
                .singleElement()
                .asString()
                .contains("Wider.export()", "JDK proxy");
        app.withBean("wider", Wider.class, Wider::new, definition -> definition.setLazyInit(true))
                .run(context ->
                        assertThatThrownBy(() -> context.getBean("wider")).hasStackTraceContaining("JDK proxy"));
    }

    interface Client {
        @RateLimited("1/h")
        void call();
    }

    static class Decorator implements BeanPostProcessor {
        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            return bean instanceof Client client
                    ? Proxy.newProxyInstance(
                            Client.class.getClassLoader(),
                            new Class<?>[] {Client.class},
                            (proxy, method, arguments) -> {
                                if (method.getDeclaringClass() == Object.class) {
                                    return method.invoke(this, arguments);
                                }
                                client.call();
                                return null;
                            })
                    : bean;
        }
    }

    static class RealClient implements Client {
        @Override
        public void call() {}
    }

    @Test
    void aWrapperAroundOurProxyIsNoMistake() {
        Apps.with(RealClient.class, Decorator.class)
                .run(context -> assertThat(admitted(context.getBean(Client.class)::call))
                        .isEqualTo(1));
    }

    @Test
    void aBroadPointcutMayMatchAPostProcessor() {
        Apps.with(RealClient.class, Decorator.class)
                .withPropertyValues(
                        "resilience.timeouts.all.duration=1s",
                        "resilience.timeouts.all.pointcut=within(dev.resilience..ProxyCheckTest.*)")
                .run(context -> assertThat(context).hasNotFailed());
    }
}
