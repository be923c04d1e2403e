package dev.resilience.internal.jdbc;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.internal.sql.DatabaseFailures;
import dev.resilience.internal.sql.WatchedDataSource;
import dev.resilience.internal.support.Libraries;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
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

/**
 * Makes each data source wrap its connections in a {@link DeadlineConnection}. The proxy is a subclass, so a pool keeps
 * its own type.
 */
final class DataSourcePostProcessor implements SmartInstantiationAwareBeanPostProcessor, Ordered {
    private static final boolean HAS_DYNAMIC_DATASOURCE =
            Libraries.isPresent("com.baomidou.dynamic.datasource.tx.ConnectionProxy");

    private volatile boolean wrapsAll;
    private volatile boolean found;
    private volatile @Nullable OverloadControl overload;

    void useGates(OverloadControl control) {
        overload = control;
    }

    /**
     * Also wraps connections that are borrowed outside any timeout or retry, because they may be used inside one later.
     */
    void wrapAll() {
        wrapsAll = true;
    }

    boolean wrapsAllConnections() {
        OverloadControl control = overload;
        return found && (wrapsAll || (control != null && control.inUse()));
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof DataSource)) {
            return bean;
        }
        found = true;
        PoolFigures figures = PoolFigures.of(bean);
        GatedPool pool = figures == null ? null : new GatedPool(name, figures, () -> Objects.requireNonNull(overload));
        NameMatchMethodPointcutAdvisor advisor =
                new NameMatchMethodPointcutAdvisor((MethodInterceptor) invocation -> borrow(invocation, pool));
        advisor.setMappedName("getConnection");
        ProxyFactory proxy = new ProxyFactory(bean);
        proxy.setProxyTargetClass(canBeExtended(bean.getClass()));
        proxy.addAdvisor(advisor);
        NameMatchMethodPointcutAdvisor unwrapping =
                new NameMatchMethodPointcutAdvisor((MethodInterceptor) DataSourcePostProcessor::unwrapArguments);
        unwrapping.setMappedNames("evictConnection", "invalidateConnection", "shouldClose");
        proxy.addAdvisor(unwrapping);
        NameMatchMethodPointcutAdvisor marker = new NameMatchMethodPointcutAdvisor((MethodInterceptor)
                invocation -> invocation.getArguments()[0] == WatchedDataSource.class ? true : invocation.proceed());
        marker.setMappedName("isWrapperFor");
        proxy.addAdvisor(marker);
        return proxy.getProxy();
    }

    /**
     * Only AOT processing calls this. It saves the subclass that is generated here, because a native image cannot
     * generate it.
     */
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

    private static @Nullable Object unwrapArguments(MethodInvocation invocation) throws Throwable {
        @Nullable Object[] arguments = invocation.getArguments();
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = DeadlineConnection.unwrap(arguments[i]);
        }
        return invocation.proceed();
    }

    private @Nullable Object borrow(MethodInvocation invocation, @Nullable GatedPool pool) throws Throwable {
        Call call = CurrentCall.get();
        DeadlineScope deadline = call == null ? null : call.deadline();
        OverloadControl control = overload;
        boolean gated = control != null && control.inUse();
        boolean guarded =
                deadline != null || wrapsAll || (call != null && (call.writes() != null || call.isUnderBreaker()));
        if (!guarded && !gated) {
            return invocation.proceed();
        }
        GatedPool.Loan loan = gated && pool != null ? pool.ask(call, invocation.getArguments()) : null;
        Object borrowed = null;
        try {
            borrowed = deadline == null ? borrow(loan, invocation) : borrowBefore(deadline, loan, invocation);
        } catch (SQLException failure) {
            DatabaseFailures.report(call, failure);
            throw failure;
        } finally {
            if (loan != null && borrowed == null) {
                loan.close();
            }
        }
        if (!(borrowed instanceof Connection connection)
                || (HAS_DYNAMIC_DATASOURCE && DynamicDataSourceTransactions.wrapInner(connection))) {
            return borrowed;
        }
        if (loan != null) {
            loan.lend(connection);
        }
        Connection wrapped = DeadlineConnection.around(connection, guarded, loan == null ? () -> {} : loan::close);
        return invocation.getMethod().getReturnType().isInstance(wrapped) ? wrapped : ofSameType(connection, wrapped);
    }

    private static @Nullable Object borrow(GatedPool.@Nullable Loan loan, MethodInvocation invocation)
            throws Throwable {
        if (loan != null) {
            loan.await();
        }
        return invocation.proceed();
    }

    /**
     * For a pool that declares its own connection type, as Druid does. The standard JDBC methods go through the
     * wrapper.
     */
    private static Object ofSameType(Connection unwrapped, Connection wrapped) {
        ProxyFactory proxy = new ProxyFactory(unwrapped);
        proxy.setProxyTargetClass(true);
        proxy.addAdvice((MethodInterceptor) invocation -> {
            Method own = invocation.getMethod();
            Method standard = ClassUtils.getMethodIfAvailable(Connection.class, own.getName(), own.getParameterTypes());
            return standard == null || !standard.getReturnType().equals(own.getReturnType())
                    ? invocation.proceed()
                    : AopUtils.invokeJoinpointUsingReflection(wrapped, standard, invocation.getArguments());
        });
        return proxy.getProxy();
    }

    /**
     * Only an interrupt ends a wait for the pool. But a pool also connects and validates on this thread, and that I/O
     * must not be interrupted.
     */
    private static @Nullable Object borrowBefore(
            DeadlineScope deadline, GatedPool.@Nullable Loan loan, MethodInvocation invocation) throws Throwable {
        deadline.check(null);
        Thread thread = Thread.currentThread();
        AtomicBoolean interrupted = new AtomicBoolean();
        Interrupter held = Interrupter.hold();
        DeadlineScope.Timer timer = deadline.repeatOnExpiry(() -> {
            // A thread that waits in a queue names it as its blocker. One that does I/O, even a virtual one, does not.
            if (LockSupport.getBlocker(thread) != null && !thread.isInterrupted()) {
                interrupted.set(true);
                thread.interrupt();
            }
        });
        try (timer) {
            return borrow(loan, invocation);
        } catch (SQLException e) {
            deadline.check(e);
            throw e;
        } finally {
            if (interrupted.get()) {
                Thread.interrupted();
            }
            Interrupter.resume(held);
        }
    }

    /** Before the wrappers of other libraries, which would hide the pool's type. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
