package dev.resilience.internal.http;

import dev.resilience.core.spi.Host;
import dev.resilience.web.CallerResolver;
import java.security.Principal;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Calls the application's {@link CallerResolver} in such a way that one that throws or blocks cannot make the actuator
 * unavailable.
 */
public final class CallerLookup implements AutoCloseable {
    private static final Log LOG = LogFactory.getLog(CallerLookup.class);

    /** Long enough to look up an API key, and short enough for an operator who is waiting. */
    private static final long ACTUATOR_WAIT_MILLIS = 500;

    /** More than a few operators need at once. When all are stuck, the actuator no longer waits at all. */
    private static final int ACTUATOR_THREADS = 16;

    /** As many as Reactor allows itself for blocking work. */
    private static final int REQUEST_THREADS = 10 * Runtime.getRuntime().availableProcessors();

    /** Bounds the exchanges that a stuck resolver can keep in memory. Further requests fail at once. */
    private static final int MAX_WAITING = 10_000;

    private static final long IDLE_SECONDS = 60;

    private final Host host;
    private final Supplier<Optional<CallerResolver>> resolver;
    private final ThreadPoolExecutor forActuator = pool(0, ACTUATOR_THREADS, new SynchronousQueue<>());
    private final ThreadPoolExecutor forRequests =
            pool(REQUEST_THREADS, REQUEST_THREADS, new LinkedBlockingQueue<>(MAX_WAITING));

    CallerLookup(Host host, ObjectProvider<CallerResolver> beans) {
        this.host = host;
        // Filters are created before the application's beans, so the resolver is looked up later.
        resolver = SingletonSupplier.of(() -> Optional.ofNullable(beans.getIfAvailable()))::obtain;
    }

    /** The pool starts its threads on demand. */
    private static ThreadPoolExecutor pool(int core, int max, BlockingQueue<Runnable> queue) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("resilience-callers-");
        threads.setDaemon(true);
        ThreadPoolExecutor pool = new ThreadPoolExecutor(core, max, IDLE_SECONDS, TimeUnit.SECONDS, queue, threads);
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    boolean hasResolver() {
        return resolver.get().isPresent();
    }

    /** Calls the resolver on this thread, and throws what it throws. Returns null if there is no resolver. */
    public CallerResolver.@Nullable Caller ask(RequestState request, @Nullable Principal principal) {
        CallerResolver bean = resolver.get().orElse(null);
        return bean == null ? null : bean.resolve(request.httpRequest(), principal);
    }

    /**
     * Calls the resolver on another thread. Actuator requests have their own threads, and continue without an answer if
     * none arrives soon.
     */
    public CompletableFuture<Optional<CallerResolver.Caller>> askAsync(
            RequestState request, @Nullable Principal principal) {
        if (!request.requiredMatch().actuator()) {
            return askOn(forRequests, request, principal);
        }
        return askOn(forActuator, request, principal)
                .orTimeout(ACTUATOR_WAIT_MILLIS, TimeUnit.MILLISECONDS)
                .exceptionally(error -> {
                    LOG.debug("The CallerResolver gave no answer, so the actuator is served without one", error);
                    return Optional.empty();
                });
    }

    private CompletableFuture<Optional<CallerResolver.Caller>> askOn(
            Executor pool, RequestState request, @Nullable Principal principal) {
        try {
            return CompletableFuture.supplyAsync(
                    () -> Optional.ofNullable(ask(request, principal)),
                    task -> pool.execute(host.captureContext().apply(task)));
        } catch (RejectedExecutionException full) {
            return CompletableFuture.failedFuture(
                    new IllegalStateException("Too many requests are waiting for the CallerResolver", full));
        }
    }

    @Override
    public void close() {
        forActuator.shutdownNow();
        forRequests.shutdownNow();
    }
}
