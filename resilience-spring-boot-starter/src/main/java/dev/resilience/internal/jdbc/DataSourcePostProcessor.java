package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.internal.sql.DatabaseFailures;
import dev.resilience.internal.sql.WatchedDataSource;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

/** Has each data source shield its connections. The proxy is a subclass, so a pool keeps its own type. */
final class DataSourcePostProcessor implements SmartInstantiationAwareBeanPostProcessor, Ordered {
    private static final boolean HAS_DYNAMIC_DATASOURCE = ClassUtils.isPresent(
            "com.baomidou.dynamic.datasource.tx.ConnectionProxy", DataSourcePostProcessor.class.getClassLoader());

    private volatile boolean shieldsAll;
    private volatile boolean found;

    /** From now on, a connection that is borrowed outside any timeout or retry may still meet one. */
    void shieldAll() {
        shieldsAll = true;
    }

    boolean areShielded() {
        return found && shieldsAll;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof DataSource)) {
            return bean;
        }
        found = true;
        NameMatchMethodPointcutAdvisor advisor = new NameMatchMethodPointcutAdvisor((MethodInterceptor) this::borrow);
        advisor.setMappedName("getConnection");
        ProxyFactory proxy = new ProxyFactory(bean);
        proxy.setProxyTargetClass(canBeExtended(bean.getClass()));
        proxy.addAdvisor(advisor);
        NameMatchMethodPointcutAdvisor back =
                new NameMatchMethodPointcutAdvisor((MethodInterceptor) DataSourcePostProcessor::takeBack);
        back.setMappedNames("evictConnection", "invalidateConnection", "shouldClose");
        proxy.addAdvisor(back);
        NameMatchMethodPointcutAdvisor marker = new NameMatchMethodPointcutAdvisor((MethodInterceptor)
                invocation -> invocation.getArguments()[0] == WatchedDataSource.class ? true : invocation.proceed());
        marker.setMappedName("isWrapperFor");
        proxy.addAdvisor(marker);
        return proxy.getProxy();
    }

    /** Only AOT processing asks. It keeps the subclass that is made here, which a native image could not make. */
    @Override
    public Class<?> determineBeanType(Class<?> type, String name) {
        if (!DataSource.class.isAssignableFrom(type) || type.isInterface() || !canBeExtended(type)) {
            return type;
        }
        ProxyFactory proxy = new ProxyFactory(ClassUtils.getAllInterfacesForClass(type));
        proxy.setTargetClass(type);
        proxy.setProxyTargetClass(true);
        return proxy.getProxyClass(type.getClassLoader());
    }

    private static boolean canBeExtended(Class<?> type) {
        return !Modifier.isFinal(type.getModifiers()) && !Modifier.isPrivate(type.getModifiers());
    }

    private static @Nullable Object takeBack(MethodInvocation invocation) throws Throwable {
        @Nullable Object[] arguments = invocation.getArguments();
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = DeadlineConnection.bare(arguments[i]);
        }
        return invocation.proceed();
    }

    private @Nullable Object borrow(MethodInvocation invocation) throws Throwable {
        Call call = CurrentCall.get();
        DeadlineScope deadline = call == null ? null : call.deadline();
        if (deadline == null && !shieldsAll && (call == null || (call.writes() == null && !call.isUnderBreaker()))) {
            return invocation.proceed();
        }
        Object borrowed;
        try {
            borrowed = deadline == null ? invocation.proceed() : borrowBy(deadline, invocation);
        } catch (SQLException failure) {
            DatabaseFailures.report(call, failure);
            throw failure;
        }
        if (!(borrowed instanceof Connection connection)
                || (HAS_DYNAMIC_DATASOURCE && DynamicDataSourceTransactions.shieldInside(connection))) {
            return borrowed;
        }
        Connection shielded = DeadlineConnection.around(connection);
        return invocation.getMethod().getReturnType().isInstance(shielded)
                ? shielded
                : ofSameType(connection, shielded);
    }

    /** For a pool that promises its own type of connection, as Druid does. JDBC's methods go through the shield. */
    private static Object ofSameType(Connection bare, Connection shielded) {
        ProxyFactory proxy = new ProxyFactory(bare);
        proxy.setProxyTargetClass(true);
        proxy.addAdvice((MethodInterceptor) invocation -> {
            Method own = invocation.getMethod();
            Method standard = ClassUtils.getMethodIfAvailable(Connection.class, own.getName(), own.getParameterTypes());
            return standard == null || !standard.getReturnType().equals(own.getReturnType())
                    ? invocation.proceed()
                    : AopUtils.invokeJoinpointUsingReflection(shielded, standard, invocation.getArguments());
        });
        return proxy.getProxy();
    }

    /** Only an interrupt ends a wait for the pool, but a pool also connects and validates on this thread. */
    private static @Nullable Object borrowBy(DeadlineScope deadline, MethodInvocation invocation) throws Throwable {
        deadline.check(null);
        Thread thread = Thread.currentThread();
        AtomicBoolean interrupted = new AtomicBoolean();
        Interrupter shielded = Interrupter.hold();
        DeadlineScope.Timer watch = deadline.repeatOnExpiry(() -> {
            // A thread that waits in a queue names it as its blocker. One that does I/O, even a virtual one, does not.
            if (LockSupport.getBlocker(thread) != null && !thread.isInterrupted()) {
                interrupted.set(true);
                thread.interrupt();
            }
        });
        try (watch) {
            return invocation.proceed();
        } catch (SQLException e) {
            deadline.check(e);
            throw e;
        } finally {
            if (interrupted.get()) {
                Thread.interrupted();
            }
            Interrupter.resume(shielded);
        }
    }

    /** Before others' wrappers, which would hide the pool's type. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
