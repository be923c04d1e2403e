package dev.resilience.core;

import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.Lincheck;

/** Runs a small race under Lincheck's model checker, which tries a different interleaving each time. */
public final class Races {
    private static final int INTERLEAVINGS = 150;

    private Races() {}

    public static void explore(Runnable race) {
        Lincheck.runConcurrentTest(INTERLEAVINGS, race);
    }

    public static void together(Runnable one, Runnable other) {
        AtomicInteger finished = new AtomicInteger();
        Thread thread = new Thread(() -> {
            other.run();
            finished.incrementAndGet();
        });
        thread.start();
        one.run();
        try {
            thread.join();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        expect(finished.get(), 1);
    }

    /** Lincheck instruments all that runs, and an assertion library would take most of its time. */
    public static void expect(long actual, long expected) {
        if (actual != expected) {
            throw new AssertionError("expected " + expected + " but was " + actual);
        }
    }
}
