package dev.resilience.internal.redis;

import dev.resilience.changes.ChangeStore;
import dev.resilience.core.spi.SharedState;
import dev.resilience.core.spi.settings.Text;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.util.ClassUtils;

/** Connects to Redis when something first asks to be shared. Until then it needs no Redis library. */
public final class RedisSupport
        implements SmartLifecycle, ApplicationListener<ContextRefreshedEvent>, MeterBinder, AutoCloseable {
    private static final String SHARING = "sharing";

    /** A cause may quote a stored document. */
    private static final int MAX_STATE_LENGTH = 400;

    private final ApplicationContext context;
    private final RedisSettings settings;
    private final List<MeterRegistry> meters = new ArrayList<>();
    private volatile @Nullable RedisSession session;
    private @Nullable RedisStore store;
    private volatile Supplier<@Nullable String> storeFailure = () -> null;
    private volatile boolean running;
    private boolean refreshed;

    public RedisSupport(ApplicationContext context, RedisSettings settings) {
        this.context = context;
        this.settings = settings;
    }

    /** Throws {@link IllegalArgumentException} if a dependency or a setting is missing. */
    public SharedState limits() {
        return new RedisLimits(session(), LuaScript.named("limit"));
    }

    /** Throws as {@link #limits} does. */
    public synchronized ChangeStore store() {
        RedisSession opened = session(); // First, because loading the store's class needs the library.
        store = new RedisStore(opened);
        return store;
    }

    /** Returns null unless changes are kept in Redis, so ask only after {@link #store} would have been called. */
    public synchronized @Nullable FleetKey fleet() {
        return store == null ? null : new FleetKey(session());
    }

    /** Only the store's user knows whether its document can be read. The supplier returns null while it can. */
    public void reportStoreFailure(Supplier<@Nullable String> cause) {
        storeFailure = cause;
    }

    synchronized RedisSession session() {
        RedisSession known = session;
        if (known != null) {
            return known;
        }
        String name = context.getEnvironment()
                .getProperty("spring.application.name", "")
                .strip();
        List<String> missing = new ArrayList<>();
        if (!Stream.of(
                        "org.springframework.data.redis.connection.RedisConnectionFactory",
                        "io.lettuce.core.RedisClient")
                .allMatch(type -> ClassUtils.isPresent(type, context.getClassLoader()))) {
            missing.add("sharing needs Redis and its Lettuce client. Add the dependency"
                    + " org.springframework.boot:spring-boot-starter-data-redis.");
        }
        if (name.isEmpty()) {
            missing.add("keys in Redis start with the application's name. Set spring.application.name.");
        }
        if (!missing.isEmpty()) {
            throw new IllegalArgumentException(String.join(" Also, ", missing));
        }
        RedisSession opened = new RedisSession(
                RedisConnector.fromApplication(context, RedisSession.backgroundTimeout(settings.budget())),
                name,
                settings.budget());
        opened.start();
        session = opened;
        meters.forEach(registry -> measure(opened, registry));
        if (refreshed) {
            BootHealthCheck.dropIfOnlyWeUseRedis(context);
        }
        return opened;
    }

    @Override
    public synchronized void onApplicationEvent(ContextRefreshedEvent event) {
        refreshed |= event.getApplicationContext() == context;
        if (refreshed && session != null) {
            BootHealthCheck.dropIfOnlyWeUseRedis(context);
        }
    }

    /** The details for health. There are none if nothing is shared. */
    public Map<String, Object> health() {
        RedisSession known = session;
        if (known == null) {
            return Map.of();
        }
        return Map.of("redis", Text.shorten(state(known), MAX_STATE_LENGTH), "instances", known.instances());
    }

    private String state(RedisSession known) {
        String outage = known.outage();
        if (outage != null) {
            return "outage: " + outage;
        }
        String partial = known.partialOutage();
        if (partial != null) {
            return "outage for some calls: " + partial;
        }
        String changes = storeFailure.get();
        return changes == null ? SHARING : "outage for changes: " + changes;
    }

    @Override
    public synchronized void bindTo(MeterRegistry registry) {
        meters.add(registry);
        if (session != null) {
            measure(session, registry);
        }
    }

    private void measure(RedisSession session, MeterRegistry registry) {
        Gauge.builder("resilience.redis.up", () -> state(session).equals(SHARING) ? 1 : 0)
                .description("Whether all limits and changes are being shared")
                .register(registry);
        Gauge.builder("resilience.redis.instances", session::instances)
                .description("The last known number of instances")
                .register(registry);
        FunctionCounter.builder("resilience.redis.interruptions", session, RedisSession::interruptions)
                .description("How often sharing stopped, for however short a time")
                .register(registry);
        FunctionCounter.builder("resilience.redis.errors", session, RedisSession::errors)
                .description("How many decisions and refunds Redis answered with an error")
                .register(registry);
    }

    @Override
    public synchronized void start() {
        running = true;
        if (session != null) {
            session.start();
        }
    }

    @Override
    public synchronized void stop() {
        running = false;
        if (session != null) {
            session.stop();
        }
    }

    /** A start-up that fails never calls {@link #stop}. */
    @Override
    public synchronized void close() {
        if (store != null) {
            store.close();
        }
        stop();
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Stops after the web server has drained, and before the application's connection factory. */
    @Override
    public int getPhase() {
        return 1;
    }
}
