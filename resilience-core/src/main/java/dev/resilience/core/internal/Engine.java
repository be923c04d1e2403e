package dev.resilience.core.internal;

import dev.resilience.core.Event;
import dev.resilience.core.Listener;
import dev.resilience.core.TimeSource;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What all guards of one registry share: the clock, the host and the listeners. */
public final class Engine {
    private static final System.Logger LOG = System.getLogger(Engine.class.getName());

    private final TimeSource time;
    private final Host host;
    private final Traffic traffic = new Traffic();
    private final List<Listener> listeners = new CopyOnWriteArrayList<>();
    private final List<Runnable> closers = new CopyOnWriteArrayList<>();
    private final AtomicBoolean listenerFailed = new AtomicBoolean();
    private volatile Supplier<SharedState> sharedState = () -> {
        throw new IllegalArgumentException("sharing needs the Spring Boot starter and Redis.");
    };

    public Engine(TimeSource time, Host host) {
        this.time = time;
        this.host = host;
    }

    public TimeSource time() {
        return time;
    }

    public Traffic traffic() {
        return traffic;
    }

    public Host host() {
        return host;
    }

    /** Throws {@link IllegalArgumentException}, with what to add, if there is no such place. */
    public SharedState sharedState() {
        return sharedState.get();
    }

    /** The supplier is asked only when a limit is shared. */
    public void shareThrough(Supplier<SharedState> place) {
        sharedState = place;
    }

    public void onClose(Runnable closer) {
        closers.add(closer);
    }

    /** Ends the guards' own threads. The time source is closed by whoever made it. */
    public void close() {
        closers.forEach(Runnable::run);
    }

    void addListener(Listener listener) {
        listeners.add(listener);
    }

    public void publish(Event.Type type, String source, String detail, @Nullable Throwable cause) {
        for (Listener listener : listeners) {
            try {
                listener.on(new Event(type, source, detail, cause));
            } catch (RuntimeException e) {
                // Events come in floods, so only the first failure is loud.
                LOG.log(listenerFailed.getAndSet(true) ? Level.DEBUG : Level.WARNING, "A listener failed", e);
            }
        }
    }
}
