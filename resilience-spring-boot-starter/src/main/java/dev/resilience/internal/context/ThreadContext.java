package dev.resilience.internal.context;

import dev.resilience.core.spi.Observers;
import dev.resilience.internal.support.Libraries;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ThreadLocalAccessor;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import io.micrometer.observation.contextpropagation.ObservationThreadLocalAccessor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The values that Micrometer's registered accessors find on one thread, and its MDC. It differs from a {@code
 * ContextSnapshot} in two ways. A value that neither thread has costs nothing, which is the usual case. And a failing
 * observation handler, which is the application's code, does not fail the task.
 */
final class ThreadContext implements UnaryOperator<Runnable> {
    private static final Observers HANDLERS = new Observers("An observation handler failed");

    /** It is kept out of the shared registry, where it would change how the application's own Reactor code logs. */
    private static final List<ThreadLocalAccessor<?>> MDC =
            Libraries.isPresent("org.slf4j.MDC") ? List.of(new Slf4jThreadLocalAccessor()) : List.of();

    /** Tracing writes to the MDC, so the MDC is set first. */
    private final List<ThreadLocalAccessor<?>> accessors = new ArrayList<>(MDC);

    private final @Nullable Object[] values;

    ThreadContext() {
        accessors.addAll(ContextRegistry.getInstance().getThreadLocalAccessors());
        values = new Object[accessors.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = accessors.get(i).getValue();
        }
    }

    @Override
    public Runnable apply(Runnable task) {
        return () -> run(task, 0);
    }

    /** Sets the values from this index on, runs the task, and restores them in reverse order. */
    @SuppressWarnings("unchecked") // Each accessor gets only values that it gave.
    private void run(Runnable task, int from) {
        for (int i = from; i < values.length; i++) {
            var accessor = (ThreadLocalAccessor<Object>) accessors.get(i);
            Object value = values[i];
            Object previous = accessor.getValue();
            if ((value != null || previous != null)
                    && succeeds(accessor, value == null ? accessor::setValue : () -> accessor.setValue(value))) {
                try {
                    run(task, i + 1);
                } finally {
                    var unused =
                            succeeds(accessor, previous == null ? accessor::restore : () -> accessor.restore(previous));
                }
                return;
            }
        }
        task.run();
    }

    private static boolean succeeds(ThreadLocalAccessor<?> accessor, Runnable change) {
        try {
            change.run();
            return true;
        } catch (Throwable thrown) {
            if (!ObservationThreadLocalAccessor.KEY.equals(accessor.key())) {
                throw thrown;
            }
            HANDLERS.report(thrown);
            return false;
        }
    }
}
