package dev.resilience.internal.observe;

import dev.resilience.core.Event;
import dev.resilience.core.Limiter;
import dev.resilience.core.Listener;
import dev.resilience.core.TimeSource;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;

/**
 * Adds refusals, retries, fallbacks and stale values to the current span as events. It uses the tracer directly,
 * because an event on the observation would also register a counter each time, under the name of whatever is being
 * observed.
 */
final class SpanEvents implements Listener {
    private final Tracer tracer;
    private final Limiter perSpan;

    SpanEvents(Tracer tracer, TimeSource time) {
        this.tracer = tracer;
        // Some tracers keep every event, and the span of a batch job may see millions.
        this.perSpan = EventLog.limiter(time, "100/m");
    }

    @Override
    public void on(Event event) {
        if (event.type() == Event.Type.STATE_CHANGED || event.type() == Event.Type.SETTING_CHANGED) {
            return;
        }
        Span span = tracer.currentSpan();
        if (span != null && !span.isNoop() && perSpan.tryAcquire(span.context().spanId(), 1)) {
            Throwable cause = event.cause();
            span.event("resilience " + event.source() + ": " + event.detail()
                    + (cause == null ? "" : " (" + cause.getClass().getSimpleName() + ")"));
        }
    }
}
