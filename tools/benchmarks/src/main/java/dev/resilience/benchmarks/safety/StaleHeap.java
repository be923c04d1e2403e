package dev.resilience.benchmarks.safety;

import dev.resilience.benchmarks.Jdk;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import java.io.IOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;

/** Offers 100,000 stale values of 50 kB to a JVM with -Xmx256m. Each run has its own JVM, which ends if memory runs out. */
public final class StaleHeap {
    private static final int VALUES = 100_000;
    private static final int BYTES = 50_000;

    private static final Document MISSING = new Document("missing");

    private record Document(Object content) {}

    private StaleHeap() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        if (arguments.length == 2) {
            flood(Integer.parseInt(arguments[0]), Boolean.parseBoolean(arguments[1]));
            return;
        }
        fork(1, false);
        fork(20, false);
        fork(20, true);
    }

    private static void fork(int features, boolean hidden) throws IOException, InterruptedException {
        int status = new ProcessBuilder(
                        Jdk.java(),
                        "-Xmx256m",
                        "-XX:+UseG1GC",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        System.getProperty("java.class.path"),
                        StaleHeap.class.getName(),
                        String.valueOf(features),
                        String.valueOf(hidden))
                .inheritIO()
                .start()
                .waitFor();
        if (status != 0) {
            throw new IllegalStateException("The run with " + features + " features ended with status " + status + ".");
        }
    }

    /** With {@code hidden}, the bytes are behind a class of the JDK that the size estimate cannot look into. */
    private static void flood(int features, boolean hidden) {
        try (Resilience resilience = Resilience.create()) {
            List<String> names =
                    IntStream.range(0, features).mapToObj(i -> "documents" + i).toList();
            names.forEach(
                    name -> resilience.define(Kind.FEATURE, name, Map.of("stale", "1h", "stale-scope", "everyone")));
            long start = System.nanoTime();
            for (int i = 0; i < VALUES; i++) {
                byte[] bytes = new byte[BYTES];
                load(
                        resilience.guard(names.get(i % features)),
                        i,
                        new Document(hidden ? new AtomicReference<>(bytes) : bytes));
            }
            double seconds = (System.nanoTime() - start) / 1e9;
            long collecting = ManagementFactory.getGarbageCollectorMXBeans().stream()
                    .mapToLong(GarbageCollectorMXBean::getCollectionTime)
                    .sum();
            long heap = Jdk.usedHeap();

            names.forEach(name -> resilience.change("features." + name + ".state", "off"));
            long served = IntStream.range(0, VALUES)
                    .filter(i -> !MISSING.equals(load(resilience.guard(names.get(i % features)), i, MISSING)))
                    .count();
            System.out.printf(
                    "%2d features, size %s: %,d values can be served, %d MB of heap in use, %.1f s, of which %.1f s in GC%n",
                    features, hidden ? "hidden " : "visible", served, heap >> 20, seconds, collecting / 1e3);
            if (served == 0) {
                throw new IllegalStateException("No stale value was left.");
            }
        }
    }

    private static Document load(Guard guard, int key, Document result) {
        return guard.key(key).call(() -> result, off -> MISSING);
    }
}
