package dev.resilience.benchmarks.safety;

import dev.resilience.benchmarks.Jdk;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * How many calls a keyed limit refuses wrongly when its users outnumber {@code max-keys}. No user passes the limit, so
 * every refusal is wrong. Run it with {@code JDK_JAVA_OPTIONS=-Xmx256m}. An argument keeps only the first so many shapes.
 */
public final class ManyUsers {
    /** Each user makes {@code calls} calls, which lie {@link #GAP} users apart. */
    private record Shape(String rate, int users, int perSecond, int calls) {}

    /** More than the default {@code max-keys}, so that a user who comes back has usually been evicted. */
    private static final int GAP = 150_000;

    private static final List<Shape> SHAPES = List.of(
            new Shape("10/d", 1_000_000, 20, 1),
            new Shape("1/d", 1_000_000, 20, 1),
            new Shape("3/d", 500_000, 20, 3),
            new Shape("5/h", 3_000_000, 1000, 1),
            new Shape("1/d", 2_000_000, 200, 1),
            new Shape("1/d", 3_000_000, 200, 1),
            new Shape("1/d", 5_000_000, 20, 1),
            new Shape("10/d", 10_000_000, 200, 1));

    private ManyUsers() {}

    public static void main(String[] arguments) {
        System.out.printf("Heap: at most %d MB%n", Runtime.getRuntime().maxMemory() >> 20);
        int shapes = arguments.length == 0 ? SHAPES.size() : Integer.parseInt(arguments[0]);
        for (Shape shape : SHAPES.subList(0, shapes)) {
            for (String algorithm : List.of("token-bucket", "fixed-window", "sliding-window")) {
                if (run(shape, algorithm) > 0 && shape.equals(SHAPES.get(0))) {
                    throw new IllegalStateException("A first call was refused.");
                }
            }
        }
    }

    /** Returns the number of wrong refusals. */
    private static long run(Shape shape, String algorithm) {
        ManualTime clock = new ManualTime();
        long heapBefore = Jdk.usedHeap();
        try (Resilience resilience = Resilience.create(clock)) {
            resilience.define(Kind.RATE_LIMIT, "users", Map.of("rate", shape.rate, "algorithm", algorithm));
            Limiter limiter = resilience.limiter("users");
            Duration pause = Duration.ofSeconds(1).dividedBy(shape.perSecond);
            long refused = 0;
            long start = System.nanoTime();
            for (int newest = 0; newest < shape.users + (shape.calls - 1) * GAP; newest++) {
                for (int call = 0; call < shape.calls; call++) {
                    int user = newest - call * GAP;
                    if (user >= 0 && user < shape.users && !limiter.tryAcquire("user:" + user, 1)) {
                        refused++;
                    }
                }
                clock.advance(pause);
            }
            long calls = (long) shape.users * shape.calls;
            double micros = (System.nanoTime() - start) / 1e3 / calls;
            System.out.printf(
                    "%-4s %,10d users, %4d/s, %d calls each, %-14s refused %,9d (%.4f%%), %d MB, %.1f us a call%n",
                    shape.rate,
                    shape.users,
                    shape.perSecond,
                    shape.calls,
                    algorithm,
                    refused,
                    100.0 * refused / calls,
                    (Jdk.usedHeap() - heapBefore) / 1_000_000,
                    micros);
            return refused;
        }
    }
}
