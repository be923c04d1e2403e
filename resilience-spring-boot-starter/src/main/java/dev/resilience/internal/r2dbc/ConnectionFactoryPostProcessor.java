package dev.resilience.internal.r2dbc;

import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.settings.SettingsException;
import dev.resilience.internal.sql.ConnectionOptions;
import dev.resilience.internal.sql.DatabaseFailures;
import dev.resilience.internal.support.Libraries;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiFunction;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.Ordered;
import reactor.core.publisher.Mono;

/** Makes each connection factory wrap its connections in a {@link WatchedConnection}. A pool keeps its own type. */
final class ConnectionFactoryPostProcessor implements BeanPostProcessor, Ordered {
    private static final boolean HAS_POOL = Libraries.isPresent("io.r2dbc.pool.ConnectionPool");

    private final ConfigurableListableBeanFactory beans;
    private final List<String> unwatchable = new CopyOnWriteArrayList<>();
    private final ConnectionOptions options = new ConnectionOptions();
    private volatile boolean found;

    ConnectionFactoryPostProcessor(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    ConnectionOptions options() {
        return options;
    }

    boolean watchesAllConnections() {
        return found && options.watchesAll();
    }

    void checkAllCanBeWatched() {
        if (options.watchesAll() && !unwatchable.isEmpty()) {
            throw new SettingsException(unwatchable);
        }
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof ConnectionFactory)) {
            return bean;
        }
        found = true;
        boolean isFinal = Modifier.isFinal(bean.getClass().getModifiers());
        if (isFinal && !isDeclaredByInterface(name)) {
            unwatchable.add(
                    "Bean \"" + name + "\" is declared as " + bean.getClass().getSimpleName()
                            + ", a final class, so retries and timeouts cannot see what it writes. Declare it as"
                            + " io.r2dbc.spi.ConnectionFactory.");
            return bean;
        }
        GatedPool pool = HAS_POOL ? GatedPool.of(name, bean, options::overload) : null;
        NameMatchMethodPointcutAdvisor advisor =
                new NameMatchMethodPointcutAdvisor((MethodInterceptor) invocation -> borrow(invocation, pool));
        advisor.setMappedName("create");
        ProxyFactory proxy = new ProxyFactory(bean);
        proxy.setProxyTargetClass(!isFinal);
        proxy.addAdvisor(advisor);
        return proxy.getProxy();
    }

    private boolean isDeclaredByInterface(String name) {
        if (!beans.containsBeanDefinition(name)
                || !(beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition definition)) {
            return true;
        }
        Method factory = definition.getResolvedFactoryMethod();
        if (factory != null) {
            return !Modifier.isFinal(factory.getReturnType().getModifiers());
        }
        return !definition.hasBeanClass()
                || !Modifier.isFinal(definition.getBeanClass().getModifiers());
    }

    private @Nullable Object borrow(MethodInvocation invocation, @Nullable GatedPool pool) throws Throwable {
        Object result = invocation.proceed();
        if (!(result instanceof Publisher<?> borrowed)) {
            return result;
        }
        return Mono.deferContextual(context -> {
            // Code that ends in block() or toFuture() has no call in its context, but borrows on the call's thread.
            Call call = context.hasKey(Call.class) ? null : CurrentCall.get();
            Call borrower = call == null ? null : call.fork();
            Call subscriber = context.getOrDefault(Call.class, borrower);
            BiFunction<Connection, Runnable, Object> watch = (each, onClose) ->
                    WatchedConnection.around(each, borrower, pool, options.commitWaitNanos(), onClose);
            Mono<?> connection = Mono.from(borrowed);
            if (pool != null && options.usesGates()) {
                connection = pool.borrow(subscriber, connection, watch);
            } else if (options.watchesAll() || subscriber != null) {
                connection = connection.map(each -> watch.apply((Connection) each, () -> {}));
            }
            DeadlineScope deadline = subscriber == null ? null : subscriber.deadline();
            if (deadline != null) {
                connection = TimedBorrow.around(connection, deadline);
            }
            return connection.doOnError(
                    error -> !(error instanceof RefusedException), error -> DatabaseFailures.report(subscriber, error));
        });
    }

    /** Before the wrappers of other libraries, which would hide the pool's type. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
