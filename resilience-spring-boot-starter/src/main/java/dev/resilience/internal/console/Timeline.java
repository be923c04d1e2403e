package dev.resilience.internal.console;

import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Traffic;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** The last five minutes of traffic, so that a console opened during an incident shows how it began. */
public final class Timeline implements AutoCloseable {
    private static final int MAX_SAMPLES = 300;
    private static final int LATENCY_SAMPLES = 5;

    /**
     * The traffic of one second.
     *
     * @param lanes for each priority: served, refused and failed per second, then p50, p95 and p99 in milliseconds
     */
    public record Sample(long at, String instance, int shedding, List<List<@Nullable Float>> lanes) {}

    private record Reading(long nanos, List<long[]> counts, List<long[]> latencies) {}

    private final Engine engine;
    private final Supplier<String> instance;
    private final Deque<Reading> readings = new ArrayDeque<>();
    private final Deque<Sample> samples = new ArrayDeque<>();
    private final ScheduledExecutorService timer;

    Timeline(Engine engine, Supplier<String> instance) {
        this.instance = instance;
        this.engine = engine;
        readings.add(read());
        // It has its own thread, because an endless timer would disturb a test that controls the guards' clock.
        var threads = new CustomizableThreadFactory("resilience-console-");
        threads.setDaemon(true);
        timer = Executors.newSingleThreadScheduledExecutor(threads);
        var unused = timer.scheduleWithFixedDelay(this::sample, 1, 1, TimeUnit.SECONDS);
    }

    private Reading read() {
        List<Traffic.Lane> lanes = engine.traffic().lanes();
        return new Reading(
                System.nanoTime(),
                lanes.stream()
                        .map(lane -> Stream.of(Traffic.Result.values())
                                .mapToLong(lane::count)
                                .toArray())
                        .toList(),
                lanes.stream().map(Traffic.Lane::latencies).toList());
    }

    synchronized void sample() {
        Reading now = read();
        Reading last = readings.getLast();
        List<List<@Nullable Float>> lanes = new ArrayList<>();
        for (int lane = 0; lane < now.counts.size(); lane++) {
            List<@Nullable Float> figures = new ArrayList<>();
            for (int result = 0; result < Traffic.Result.values().length; result++) {
                long count = now.counts.get(lane)[result] - last.counts.get(lane)[result];
                figures.add(count * 1e9f / Math.max(1, now.nanos - last.nanos));
            }
            for (int percent : List.of(50, 95, 99)) {
                Double millis = engine.traffic()
                        .lanes()
                        .get(lane)
                        .percentileMillis(readings.getFirst().latencies.get(lane), now.latencies.get(lane), percent);
                figures.add(millis == null ? null : millis.floatValue());
            }
            lanes.add(figures);
        }
        keep(readings, now, LATENCY_SAMPLES);
        keep(
                samples,
                new Sample(
                        System.currentTimeMillis(),
                        instance.get(),
                        engine.overload().status().level(),
                        lanes),
                MAX_SAMPLES);
    }

    private static <T> void keep(Deque<T> latest, T item, int maxSize) {
        latest.add(item);
        if (latest.size() > maxSize) {
            latest.remove();
        }
    }

    /** Oldest first. */
    synchronized List<Sample> last(@Nullable Integer seconds) {
        return samples.stream()
                .skip(Math.max(0L, samples.size() - (long) Objects.requireNonNullElse(seconds, MAX_SAMPLES)))
                .toList();
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
