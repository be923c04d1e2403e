package dev.resilience.benchmarks.calls;

import dev.resilience.benchmarks.Jdk;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.Resilience;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Map;

/** The heap that a million keys take, and the longest call as they arrive, by the thread's own CPU time. */
public final class ManyKeys {
    private static final int KEYS = 1_000_000;

    private ManyKeys() {}

    public static void main(String[] arguments) {
        fill(false); // For the compiler.
        fill(true);
    }

    private static void fill(boolean report) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        try (Resilience resilience = Resilience.create()) {
            long before = Jdk.usedHeap();
            resilience.define(Kind.RATE_LIMIT, "keys", Map.of("rate", "1/d", "max-keys", KEYS));
            Limiter limiter = resilience.limiter("keys");
            long longest = 0;
            for (int count = 1, next = 10_000; count <= KEYS; count++) {
                String key = Long.toString(100_000_000_000L + count * 7919L);
                long start = threads.getCurrentThreadCpuTime();
                Calls.expect(limiter.tryAcquire(key, 1));
                longest = Math.max(longest, threads.getCurrentThreadCpuTime() - start);
                if (count == next && report) {
                    System.out.printf("up to %,9d keys: longest call %.2f ms%n", count, longest / 1e6);
                    longest = 0;
                    next *= 10;
                }
            }
            if (report) {
                System.out.printf("%d bytes a key%n", (Jdk.usedHeap() - before) / KEYS);
            }
            Calls.expect(!limiter.tryAcquire(Long.toString(100_000_007_919L), 1)); // The first key is still known.
        }
    }
}
