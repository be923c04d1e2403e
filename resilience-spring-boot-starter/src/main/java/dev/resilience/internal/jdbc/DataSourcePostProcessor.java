package dev.resilience.internal.jdbc;

import dev.resilience.internal.sql.ConnectionOptions;
import dev.resilience.internal.sql.WatchedDataSource;
import java.lang.reflect.Modifier;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

/**
 * Makes each data source wrap its connections in a {@link WatchedConnection}. The proxy is a subclass, so a pool keeps
 * its own type.
 */
final class DataSourcePostProcessor implements SmartInstantiationAwareBeanPostProcessor, Ordered {
    private final ConnectionOptions options = new ConnectionOptions();
    private volatile boolean found;

    ConnectionOptions options() {
        return options;
    }

    boolean watchesAllConnections() {
        return found && (options.watchesAll() || options.usesGates());
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof DataSource)) {
            return bean;
        }
        found = true;
        Drivers.check();
        ConnectionLender lender = new ConnectionLender(name, bean, options);
        MethodInterceptor interceptor =
                invocation -> switch (invocation.getMethod().getName()) {
                    case "getConnection" -> lender.invoke(invocation);
                    case "evictConnection", "invalidateConnection", "shouldClose" -> unwrapArguments(invocation);
                    case "isWrapperFor" ->
                        invocation.getArguments()[0] == WatchedDataSource.class ? true : invocation.proceed();
                    default -> invocation.proceed();
                };
        ProxyFactory proxy = new ProxyFactory(bean);
        proxy.setProxyTargetClass(canBeExtended(bean.getClass()));
        proxy.addAdvisor(() -> interceptor); // A pointcut would cost each call a look-up of its advice.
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
            arguments[i] = ConnectionLender.unwrap(arguments[i]);
        }
        return invocation.proceed();
    }

    /** Before the wrappers of other libraries, which would hide the pool's type. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
