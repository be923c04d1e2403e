package dev.resilience.internal.context;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Observers;
import dev.resilience.core.spi.Request;
import dev.resilience.internal.support.Libraries;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshot;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.ThreadLocalAccessor;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import io.micrometer.observation.contextpropagation.ObservationThreadLocalAccessor;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Registers the current call and request with Micrometer's context propagation, as security and tracing do with their
 * state.
 */
public final class ContextPropagation {
    private static final String OBSERVATION = ObservationThreadLocalAccessor.KEY;
    private static final Observers HANDLERS = new Observers("An observation handler failed");

    private static final ContextSnapshotFactory ALL =
            ContextSnapshotFactory.builder().clearMissing(true).build();

    private static final ContextSnapshotFactory OURS = factory(withOurs(new ContextRegistry()));

    /** It is kept out of the shared registry, where it would change how the application's own Reactor code logs. */
    private static final ContextSnapshotFactory MDC = factory(
            Libraries.isPresent("org.slf4j.MDC")
                    ? new ContextRegistry().registerThreadLocalAccessor(new Slf4jThreadLocalAccessor())
                    : new ContextRegistry());

    private ContextPropagation() {}

    private static ContextSnapshotFactory factory(ContextRegistry registry) {
        return ContextSnapshotFactory.builder()
                .contextRegistry(registry)
                .clearMissing(true)
                .build();
    }

    static ContextRegistry withOurs(ContextRegistry registry) {
        return registry.registerThreadLocalAccessor(
                        new Accessor<>(Call.class, ContextPropagation::call, CurrentCall::set))
                .registerThreadLocalAccessor(
                        new Accessor<>(Request.class, ContextPropagation::request, CurrentCall::setRequest));
    }

    private static @Nullable Call call() {
        Call call = CurrentCall.get();
        return call == null ? null : call.fork();
    }

    private static @Nullable Request request() {
        Request request = CurrentCall.request();
        if (request != null) {
            request.share();
        }
        return request;
    }

    /** Captures all of this thread's context, for a call that we move to another thread. */
    public static UnaryOperator<Runnable> capture() {
        ContextSnapshot all = ALL.captureAll();
        ContextSnapshot mdc = MDC.captureAll();
        // Tracing writes to the MDC, so it goes on top.
        return task -> mdc.wrap(() -> runIn(all, task));
    }

    /** Opening and closing an observation's scope runs the application's handlers, which must not fail the task. */
    private static void runIn(ContextSnapshot snapshot, Runnable task) {
        ContextSnapshot.Scope others = snapshot.setThreadLocals(key -> !OBSERVATION.equals(key));
        AtomicReference<ContextSnapshot.Scope> observation = new AtomicReference<>(() -> {});
        try (others) {
            HANDLERS.run(() -> observation.set(snapshot.setThreadLocals(OBSERVATION::equals)));
            try {
                task.run();
            } finally {
                HANDLERS.run(() -> Objects.requireNonNull(observation.get()).close());
            }
        }
    }

    /**
     * Makes the task run in this thread's guarded call and request. The application decides which other context is
     * propagated.
     */
    static Runnable inThisCall(Runnable task) {
        return OURS.captureAll().wrap(task);
    }

    private record Accessor<T>(Class<T> key, Supplier<@Nullable T> getter, Consumer<@Nullable T> setter)
            implements ThreadLocalAccessor<T> {
        @Override
        public @Nullable T getValue() {
            return getter.get();
        }

        @Override
        public void setValue(T value) {
            setter.accept(value);
        }

        @Override
        public void setValue() {
            setter.accept(null);
        }
    }
}
