package dev.resilience.benchmarks.calls;

import java.util.Map;
import java.util.function.Supplier;

/** One column of the table. */
public enum Library {
    OURS("This library", OurCalls::all),
    RESILIENCE4J("Resilience4j", Resilience4jCalls::all),
    SENTINEL("Sentinel", SentinelCalls::all),
    FAILSAFE("Failsafe", FailsafeCalls::all),
    BUCKET4J("Bucket4j", Bucket4jCalls::all),
    BARE("Bare", BareCalls::all);

    /** A rate that no benchmark reaches, per second. */
    static final int UNREACHED_RATE = 1_000_000_000;

    /** A key's limit for a minute where there are many keys. None reaches it, but each has permits in use. */
    static final int PER_KEY = 1000;

    /** A bulkhead's limit that no benchmark reaches. */
    static final int SLOTS = 1000;

    final String title;

    @SuppressWarnings("ImmutableEnumChecker") // A method reference.
    private final Supplier<Map<Workload, Supplier<Runnable>>> calls;

    Library(String title, Supplier<Map<Workload, Supplier<Runnable>>> calls) {
        this.title = title;
        this.calls = calls;
    }

    /**
     * For each workload that it supports, a set-up that returns the call to measure. Each call checks that it took the
     * intended path.
     */
    Map<Workload, Supplier<Runnable>> calls() {
        return calls.get();
    }
}
