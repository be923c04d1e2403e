package dev.resilience.internal.overload;

import dev.resilience.internal.support.PrivateField;
import io.netty.channel.EventLoopGroup;
import java.lang.reflect.Array;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.Lifecycle;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import reactor.netty.http.HttpResources;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.LoopResources;

/**
 * Gives Reactor Netty a thread that only accepts connections. By default a busy event loop does that too, so in a surge
 * new connections of every priority wait in the kernel, where nothing can rank them. Requests stay on the shared loops.
 *
 * <p>Boot 3.5 and 4 keep the server's factory and its customizers in different packages, so they are known by name.
 *
 * <p>The thread is named {@code resilience-accept}, and is added only to Reactor Netty's default loops. It is left out
 * if shedding is off, or if the application has no priority and can get none from a writable changes endpoint, a shared
 * store or a refresh of imported settings.
 */
public final class AcceptThread implements BeanPostProcessor, Lifecycle {

    private final BooleanSupplier wanted;
    private @Nullable LoopResources acceptor;

    /** It asks {@code wanted} when the server binds its port. All features are known by then. */
    public AcceptThread(BooleanSupplier wanted) {
        this.wanted = wanted;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        for (Class<?> type = bean.getClass(); type != null; type = type.getSuperclass()) {
            if (type.getName().startsWith("org.springframework.boot.")
                    && type.getName().endsWith(".NettyReactiveWebServerFactory")) {
                addAcceptThread(bean, type);
            }
        }
        return bean;
    }

    private void addAcceptThread(Object factory, Class<?> type) {
        PrivateField<ReactorResourceFactory> resources = PrivateField.optional(
                type.getName(),
                "resourceFactory",
                ReactorResourceFactory.class,
                "Netty gets no separate thread to accept connections. Under overload, new connections of every priority may wait");
        if (!resources.exists()) {
            return;
        }
        // Boot applies a resource factory last, over whatever a customizer chose.
        ReactorResourceFactory given = resources.read(factory);
        if (given != null) {
            resources.write(factory, new ReactorResourceFactory() {
                @Override
                public LoopResources getLoopResources() {
                    return withAcceptor(given.getLoopResources());
                }
            });
            return;
        }
        Class<?> customizer =
                ClassUtils.resolveClassName(type.getPackageName() + ".NettyServerCustomizer", type.getClassLoader());
        MethodInterceptor customize = call -> {
            HttpServer server = (HttpServer) Objects.requireNonNull(call.getArguments()[0]);
            return server.runOn(
                    withAcceptor(server.configuration().loopResources()),
                    server.configuration().isPreferNative());
        };
        Object[] added = (Object[]) Array.newInstance(customizer, 1);
        added[0] = new ProxyFactory(customizer, customize).getProxy(type.getClassLoader());
        ReflectionUtils.invokeMethod(
                ClassUtils.getMethod(type, "addServerCustomizers", added.getClass()), factory, (Object) added);
    }

    /** Loops that the application chose are left as they are. */
    private LoopResources withAcceptor(LoopResources loops) {
        if (!(loops instanceof HttpResources)) {
            return loops;
        }
        return new LoopResources() {
            @Override
            public EventLoopGroup onServer(boolean useNative) {
                return loops.onServer(useNative);
            }

            @Override
            public EventLoopGroup onServerSelect(boolean useNative) {
                EventLoopGroup usual = loops.onServerSelect(useNative);
                boolean shared = usual.equals(loops.onServer(useNative));
                return shared && wanted.getAsBoolean() ? acceptor().onServer(useNative) : usual;
            }
        };
    }

    private synchronized LoopResources acceptor() {
        if (acceptor == null) {
            acceptor = LoopResources.create("resilience-accept", 1, true);
        }
        return acceptor;
    }

    @Override
    public void start() {
        // The thread starts with the server.
    }

    /** Comes after the server has stopped, whose phase is later. */
    @Override
    public synchronized void stop() {
        if (acceptor != null) {
            acceptor.disposeLater(Duration.ZERO, Duration.ofSeconds(2)).subscribe();
            acceptor = null;
        }
    }

    @Override
    public synchronized boolean isRunning() {
        return acceptor != null;
    }
}
