package dev.resilience.benchmarks.calls;

import java.util.Objects;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/** One workload under one library. JMH gives each pair a JVM of its own. */
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH sets the fields.
public class CallBenchmark {
    /** Enough for the JIT compiler to see each workload's types at the call sites that they share. */
    private static final int CALLS_OF_OTHER_WORKLOADS = 5000;

    @Param
    public Library library;

    @Param
    public Workload workload;

    private Runnable call;

    @Setup
    public void setUp() {
        LoggingSystem.get(getClass().getClassLoader())
                .setLogLevel(null, LogLevel.ERROR); // A breaker that opens is logged.
        var calls = library.calls();
        if (workload == Workload.MANY_METHODS) {
            calls.forEach((other, setUp) -> {
                if (other != workload && other != Workload.SUSPEND && other != Workload.MILLION_KEYS) {
                    Runnable each = setUp.get();
                    for (int i = 0; i < CALLS_OF_OTHER_WORKLOADS; i++) {
                        each.run();
                    }
                }
            });
        }
        call = Objects.requireNonNull(calls.get(workload)).get();
    }

    @Benchmark
    public void call() {
        call.run();
    }
}
