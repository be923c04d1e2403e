package dev.resilience.benchmarks.calls;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Runs the JMH benchmarks and prints one table. Arguments: a pattern for their names, thread counts such as 1,2, and
 * the number of rounds. Each round forks every benchmark once, so that a noisy minute does not fall on one library.
 */
public final class Calls {
    private Calls() {}

    public static void main(String[] arguments) throws RunnerException {
        String pattern = arguments.length > 0 ? arguments[0] : "";
        int rounds = arguments.length > 2 ? Integer.parseInt(arguments[2]) : 3;
        for (String threads : (arguments.length > 1 ? arguments[1] : "1,2").split(",", -1)) {
            Map<String, List<RunResult>> results = new TreeMap<>();
            for (int round = 0; round < rounds; round++) {
                for (RunResult result : new Runner(options(pattern, Integer.parseInt(threads))).run()) {
                    results.computeIfAbsent(result.getParams().getBenchmark(), name -> new ArrayList<>())
                            .add(result);
                }
            }
            results.forEach((name, forks) -> print(name, threads, forks));
        }
    }

    private static Options options(String pattern, int threads) {
        return new OptionsBuilder()
                .include(Calls.class.getPackageName() + "\\..*(" + pattern + ")")
                .mode(Mode.AverageTime)
                .timeUnit(TimeUnit.NANOSECONDS)
                .threads(threads)
                .forks(1)
                .warmupIterations(4)
                .warmupTime(TimeValue.seconds(1))
                .measurementIterations(5)
                .measurementTime(TimeValue.milliseconds(300))
                .jvmArgs(
                        "-Xms1g",
                        "-Xmx1g",
                        "-XX:+AlwaysPreTouch",
                        "-XX:+UseG1GC",
                        "-Dcsp.sentinel.log.dir=tools/benchmarks/target/sentinel")
                .addProfiler(GCProfiler.class)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build();
    }

    private static void print(String name, String threads, List<RunResult> forks) {
        double[] nanos = forks.stream()
                .mapToDouble(fork -> fork.getPrimaryResult().getStatistics().getPercentile(50))
                .sorted()
                .toArray();
        double[] bytes = forks.stream()
                .mapToDouble(fork -> Objects.requireNonNull(
                                fork.getSecondaryResults().get("gc.alloc.rate.norm"))
                        .getScore())
                .sorted()
                .toArray();
        System.out.printf(
                "%-32s %s thread(s) %8.1f ns (%.0f to %.0f) %6.0f bytes%n",
                name.substring(Calls.class.getPackageName().length() + 1),
                threads,
                nanos[nanos.length / 2],
                nanos[0],
                nanos[nanos.length - 1],
                bytes[bytes.length / 2]);
    }

    /** Every benchmark checks on every call that it took the path that it names. */
    static void expect(boolean tookThePath) {
        if (!tookThePath) {
            throw new IllegalStateException("The benchmark left the path that it names.");
        }
    }
}
