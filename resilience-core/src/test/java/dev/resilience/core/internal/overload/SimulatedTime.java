package dev.resilience.core.internal.overload;

import dev.resilience.core.TimeSource;
import java.time.Duration;
import java.util.PriorityQueue;
import java.util.SplittableRandom;

/** Virtual time, and the chance in it. Times are in seconds. */
final class SimulatedTime implements TimeSource {
    private static final class Event {
        long due;
        long order;
        Runnable task;
    }

    final SplittableRandom random;
    private final PriorityQueue<Event> events =
            new PriorityQueue<>((a, b) -> a.due != b.due ? Long.compare(a.due, b.due) : Long.compare(a.order, b.order));
    private long now;
    private long scheduled;
    private long pausedAt = Long.MAX_VALUE;
    private long pausedUntil;

    SimulatedTime(long seed) {
        random = new SplittableRandom(seed);
    }

    double now() {
        return now / 1e9;
    }

    Runnable after(double seconds, Runnable task) {
        return schedule((long) Math.ceil(seconds * 1e9), task);
    }

    /** Nothing runs for a while, as in a long garbage collection. */
    void pause(double at, double seconds) {
        pausedAt = (long) (at * 1e9);
        pausedUntil = (long) ((at + seconds) * 1e9);
    }

    void runUntil(double end) {
        while (!events.isEmpty() && events.peek().due <= end * 1e9) {
            Event next = events.poll();
            now = next.due >= pausedAt ? Math.max(next.due, pausedUntil) : next.due;
            if (next.task != null) {
                next.task.run();
            }
        }
    }

    /** From 55% to 145% of the mean, as 15 to 40 ms are. */
    double around(double mean) {
        return mean * (0.55 + 0.9 * random.nextDouble());
    }

    double exponential(double mean) {
        return mean * random.nextExponential();
    }

    @Override
    public long nanos() {
        return now;
    }

    @Override
    public Runnable schedule(long delayNanos, Runnable task) {
        Event event = new Event();
        event.due = now + Math.max(0, delayNanos);
        event.order = scheduled++;
        event.task = task;
        if (delayNanos < Duration.ofHours(1).toNanos()) {
            events.add(event);
        }
        return () -> event.task = null;
    }

    @Override
    public void execute(Runnable task) {
        schedule(0, task);
    }
}
