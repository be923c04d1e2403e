package dev.resilience.benchmarks.cluster;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/** Threads that call each instance's limit for a time, and what became of their calls. */
final class Load {
    final LongAdder calls = new LongAdder();
    final LongAdder admitted = new LongAdder();
    final LongAdder failed = new LongAdder();
    final LongAccumulator slowest = new LongAccumulator(Math::max, 0);
    private final List<Thread> threads = new ArrayList<>();
    private final long start = System.nanoTime();

    /** {@code perSecond} is for all threads together, and 0 is as fast as they can. Calls go to the keys in turn. */
    Load(List<Predicate<String>> instances, int threadsEach, int perSecond, int keys, double seconds) {
        long end = start + (long) (seconds * 1e9);
        int all = instances.size() * threadsEach;
        AtomicLong turn = new AtomicLong();
        for (int i = 0; i < all; i++) {
            Predicate<String> limit = instances.get(i % instances.size());
            int first = i;
            threads.add(new Thread(() -> {
                for (long n = first; System.nanoTime() < end; n += all) {
                    long due = perSecond == 0 ? start : start + n * 1_000_000_000 / perSecond;
                    if (due >= end) {
                        break;
                    }
                    while (System.nanoTime() < due) {
                        LockSupport.parkNanos(due - System.nanoTime());
                    }
                    call(limit, keys == 1 ? "user" : key(turn.getAndIncrement() % keys));
                }
            }));
        }
        threads.forEach(Thread::start);
    }

    static String key(long number) {
        return "user" + number;
    }

    private void call(Predicate<String> limit, String key) {
        long began = System.nanoTime();
        try {
            admitted.add(limit.test(key) ? 1 : 0);
        } catch (RuntimeException e) {
            failed.increment();
        }
        slowest.accumulate(System.nanoTime() - began);
        calls.increment();
    }

    /** The seconds from the start until the last call ended. */
    double await() throws InterruptedException {
        for (Thread thread : threads) {
            thread.join();
        }
        return (System.nanoTime() - start) / 1e9;
    }
}
