package dev.resilience.internal.overload;

import dev.resilience.core.ManualTime;
import dev.resilience.core.spi.Engine;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.SmartApplicationListener;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.util.ReflectionUtils;
import reactor.core.scheduler.Schedulers;
import reactor.netty.http.HttpResources;
import reactor.netty.resources.LoopResources;

/**
 * Tells overload control which executor runs requests, once the server has started. Boot 3.5 and 4 keep the event and
 * the servers in different packages, so they are found by name.
 */
public final class ServerQueue implements SmartApplicationListener {
    private static final Log LOG = LogFactory.getLog(ServerQueue.class);

    private final Engine engine;
    private final ApplicationContext context;

    public ServerQueue(Engine engine, ApplicationContext context) {
        this.engine = engine;
        this.context = context;
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return type.getSimpleName().endsWith("WebServerInitializedEvent");
    }

    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        // A management server sends this event too. A test's manual clock cannot time real threads.
        if (!context.equals(invokeGetters(event, "getApplicationContext")) || engine.time() instanceof ManualTime) {
            return;
        }
        Object server = event.getSource();
        Object tomcat = invokeGetters(server, "getTomcat", "getConnector", "getProtocolHandler", "getExecutor");
        Object threads = tomcat != null ? tomcat : invokeGetters(server, "getServer", "getThreadPool");
        if (invokeGetters(threads, "getVirtualThreadsExecutor") instanceof Executor virtual) {
            engine.overload().watch(virtual);
        } else if (sizeOf(threads) instanceof Integer size && threads instanceof Executor pool) {
            engine.overload().limitThreads(size, pool);
        } else if (threads instanceof Executor virtual) {
            engine.overload().watch(virtual);
        } else if (server.getClass().getSimpleName().equals("NettyWebServer")) {
            engine.overload().watch(Netty.eventLoops(context));
        } else {
            LOG.info("Overload control does not know this web server's threads, and so keeps none free for P0 and P1.");
        }
    }

    /** Jetty's pool lends some of its threads to the server itself. Tomcat has two kinds of pool. */
    private static @Nullable Object sizeOf(@Nullable Object threads) {
        return Stream.of("getMaxAvailableThreads", "getMaximumPoolSize", "getMaxThreads")
                .map(getter -> invokeGetters(threads, getter))
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    private static @Nullable Object invokeGetters(@Nullable Object start, String... getters) {
        Object at = start;
        for (String getter : getters) {
            Method method = at == null ? null : ReflectionUtils.findMethod(at.getClass(), getter);
            at = method == null ? null : ReflectionUtils.invokeMethod(method, at);
        }
        return at;
    }

    /** Loaded only where Netty is. */
    private static final class Netty {
        static Executor eventLoops(ApplicationContext context) {
            ReactorResourceFactory resources =
                    context.getBeanProvider(ReactorResourceFactory.class).getIfUnique();
            LoopResources loops = resources == null ? HttpResources.get() : resources.getLoopResources();
            Executor group = loops.onServer(LoopResources.DEFAULT_NATIVE);
            // A request that touches its session, as under Spring Security, goes on in Reactor's parallel scheduler.
            return task -> group.execute(() -> Schedulers.parallel().schedule(task));
        }
    }
}
