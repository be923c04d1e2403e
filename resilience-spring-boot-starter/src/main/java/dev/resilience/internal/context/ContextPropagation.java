package dev.resilience.internal.context;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Request;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshotFactory;
import io.micrometer.context.ThreadLocalAccessor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Registers the current call and request with Micrometer's context propagation, as security and tracing do with their
 * state.
 */
public final class ContextPropagation {

    private static final ContextSnapshotFactory SNAPSHOTS = ContextSnapshotFactory.builder()
            .contextRegistry(registerAccessors(new ContextRegistry()))
            .clearMissing(true)
            .build();

    private ContextPropagation() {}

    static ContextRegistry registerAccessors(ContextRegistry registry) {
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
        return new ThreadContext();
    }

    /**
     * Makes the task run in this thread's guarded call and request. The application decides which other context is
     * propagated.
     */
    static Runnable inThisCall(Runnable task) {
        return SNAPSHOTS.captureAll().wrap(task);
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
