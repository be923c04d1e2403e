package dev.resilience.internal.observe;

import dev.resilience.core.spi.Traffic;
import dev.resilience.core.spi.settings.Values;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;

/** Traffic and latency by priority. Latency is a histogram, because percentiles cannot be aggregated over instances. */
final class TrafficMeters implements MeterBinder {
    private static final int MAX_BUCKET_MILLIS = 16_384;

    private final Traffic traffic;

    TrafficMeters(Traffic traffic) {
        this.traffic = traffic;
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        for (Traffic.Lane lane : traffic.lanes()) {
            for (Traffic.Result result : Traffic.Result.values()) {
                FunctionCounter.builder("resilience.traffic", lane, each -> each.count(result))
                        .description("Requests, and calls of features outside a request, each counted once")
                        .tags("priority", lane.name(), "outcome", Values.format(result))
                        .register(meters);
            }
            for (int millis = 1; millis <= MAX_BUCKET_MILLIS; millis *= 2) {
                bucket(lane, String.valueOf(millis / 1000.0), millis, meters);
            }
            bucket(lane, "+Inf", Double.POSITIVE_INFINITY, meters);
        }
    }

    private static void bucket(Traffic.Lane lane, String label, double millis, MeterRegistry meters) {
        FunctionCounter.builder("resilience.traffic.within", lane, each -> each.within(millis))
                .description("Traffic that was not refused, and took at most le seconds")
                .tags("priority", lane.name(), "le", label)
                .register(meters);
    }
}
