package dev.resilience.benchmarks.calls;

import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the JMH benchmarks and prints one table. Arguments: a pattern for their names, and thread counts such as 1,2. */
public final class Calls {
    private Calls() {}

    public static void main(String[] arguments) throws RunnerException {
        String pattern = arguments.length > 0 ? arguments[0] : "";
        for (String threads : (arguments.length > 1 ? arguments[1] : "1,2").split(",", -1)) {
            var options = new OptionsBuilder()
                    .include(Calls.class.getPackageName() + "\\..*(" + pattern + ")")
                    .mode(Mode.AverageTime)
                    .timeUnit(TimeUnit.NANOSECONDS)
                    .threads(Integer.parseInt(threads))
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
                            "-Dcsp.sentinel.log.dir=benchmarks/target/sentinel")
                    .addProfiler(GCProfiler.class)
                    .shouldFailOnError(true)
                    .verbosity(VerboseMode.SILENT)
                    .build();
            for (RunResult result : new Runner(options).run()) {
                var time = result.getPrimaryResult().getStatistics();
                System.out.printf(
                        "%-42s %s thread(s) %8.1f ns (%.0f to %.0f) %6.0f bytes%n",
                        result.getParams()
                                .getBenchmark()
                                .substring(Calls.class.getPackageName().length() + 1),
                        threads,
                        time.getPercentile(50),
                        time.getMin(),
                        time.getMax(),
                        Objects.requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm"))
                                .getScore());
            }
        }
    }

    /** Every benchmark checks on every call that it took the path that it names. */
    static void expect(boolean tookThePath) {
        if (!tookThePath) {
            throw new IllegalStateException("The benchmark left the path that it names.");
        }
    }
}
