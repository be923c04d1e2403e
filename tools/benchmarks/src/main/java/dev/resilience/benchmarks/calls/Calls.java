package dev.resilience.benchmarks.calls;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * Times the workloads under JMH, and prints a table for each number of threads. The arguments are {@code short}, or: a
 * pattern for the names in {@link Workload}, thread counts such as 1,2,64, the number of rounds, and a pattern for the
 * names in {@link Library}. A round forks each library once, so that a noisy minute does not fall on one of them.
 */
public final class Calls {
    private static final String CLASS_PATH = System.getProperty("java.class.path");
    private static final Path KOTLIN = Path.of("tools/benchmarks/target/kotlin-classpath");

    private record Reading(double nanos, double bytes) {}

    private Calls() {}

    public static void main(String[] arguments) throws RunnerException, IOException {
        if (List.of(arguments).equals(List.of("short"))) {
            printTable("PLAIN|FUTURE|MONO|FALLBACK|LAYERED|TIMEOUT|ADMIT", 1, 1, ".*");
            printTable("ADMIT", 2, 1, ".*");
            return;
        }
        for (String threads : (arguments.length > 1 ? arguments[1] : "1,2,64").split(",", -1)) {
            printTable(
                    arguments.length > 0 ? arguments[0] : ".*",
                    Integer.parseInt(threads),
                    arguments.length > 2 ? Integer.parseInt(arguments[2]) : 1,
                    arguments.length > 3 ? arguments[3] : ".*");
        }
    }

    private static void printTable(String workloads, int threads, int rounds, String libraries)
            throws RunnerException, IOException {
        System.out.printf(
                "%n| %d thread(s), ns a call | This library | Peers | Bare | Fastest peer / ours |%n|---|---|---|---|---|%n",
                threads);
        for (Workload workload : Workload.values()) {
            if (!workload.name().matches("(?i)" + workloads)) {
                continue;
            }
            Map<Library, List<Reading>> readings = new EnumMap<>(Library.class);
            for (int round = 0; round < rounds; round++) {
                for (Library library : Library.values()) {
                    if (library.name().matches("(?i)" + libraries)
                            && library.calls().containsKey(workload)) {
                        readings.computeIfAbsent(library, absent -> new ArrayList<>())
                                .add(fork(workload, library, threads));
                    }
                }
            }
            printRow(workload, readings);
        }
    }

    private static Reading fork(Workload workload, Library library, int threads) throws RunnerException, IOException {
        // Code that has seen many types, and a JVM with more threads than cores, need longer to be compiled.
        int warmUpSeconds = workload == Workload.MANY_METHODS || threads > 2 ? 6 : 3;
        // JMH gives a fork this class path.
        System.setProperty(
                "java.class.path",
                workload == Workload.SUSPEND ? CLASS_PATH + File.pathSeparator + Files.readString(KOTLIN) : CLASS_PATH);
        RunResult result = new Runner(new OptionsBuilder()
                        .include(CallBenchmark.class.getName())
                        .param("workload", workload.name())
                        .param("library", library.name())
                        .mode(Mode.Throughput)
                        .threads(threads)
                        .forks(1)
                        .warmupIterations(warmUpSeconds)
                        .warmupTime(TimeValue.seconds(1))
                        .measurementIterations(5)
                        .measurementTime(TimeValue.milliseconds(threads > 2 ? 600 : 250))
                        .jvmArgs(
                                "-Xms1g",
                                "-Xmx2g",
                                "-XX:+AlwaysPreTouch",
                                "-XX:+UseG1GC",
                                "-Djmh.shutdownTimeout=0",
                                "-Dcsp.sentinel.log.dir=tools/benchmarks/target/sentinel")
                        .addProfiler(GCProfiler.class)
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .runSingle();
        // With more threads than cores, this leaves out the time that a thread waits for a core.
        int running = Math.min(threads, Runtime.getRuntime().availableProcessors());
        return new Reading(
                1e9 * running / result.getPrimaryResult().getStatistics().getPercentile(50),
                Objects.requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm"))
                        .getScore());
    }

    private static void printRow(Workload workload, Map<Library, List<Reading>> readings) {
        Map<Library, Reading> peers = new EnumMap<>(Library.class);
        readings.forEach((library, forks) -> peers.put(library, median(forks)));
        Reading ours = peers.remove(Library.OURS);
        Reading bare = peers.remove(Library.BARE);
        double fastest =
                peers.values().stream().mapToDouble(Reading::nanos).min().orElse(Double.NaN);
        System.out.printf(
                "| %s | %s | %s | %s | %s |%n",
                workload.description,
                ours == null ? "" : "%,.0f (%,.0f B)".formatted(ours.nanos, ours.bytes),
                peers.entrySet().stream()
                        .map(peer -> "%s %,.0f".formatted(peer.getKey().title, peer.getValue().nanos))
                        .collect(Collectors.joining(", ")),
                bare == null ? "" : "%,.0f (%,.0f B)".formatted(bare.nanos, bare.bytes),
                ours == null || peers.isEmpty() ? "" : "%.1f".formatted(fastest / ours.nanos));
    }

    private static Reading median(List<Reading> forks) {
        return forks.stream()
                .sorted(Comparator.comparingDouble(Reading::nanos))
                .toList()
                .get(forks.size() / 2);
    }

    /** Every benchmark checks on every call that it took the path that it names. */
    static void expect(boolean tookThePath) {
        if (!tookThePath) {
            throw new IllegalStateException("The benchmark left the path that it names.");
        }
    }
}
