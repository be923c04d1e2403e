package dev.resilience.benchmarks.surge;

import dev.resilience.benchmarks.surge.server.Guard;
import dev.resilience.load.Results;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;

/**
 * Runs shapes and scenarios, and prints each figure beside its target. It exits with 1 if the starter misses one or a
 * run fails. With no arguments, it prints its {@linkplain Options#usage usage}.
 */
public final class Surge {
    private final Options options;
    private final Report report;
    /** The last run of the surge under each guard, for the chart. */
    private final Map<Guard, Results> surges = new EnumMap<>(Guard.class);

    private boolean failed;

    private Surge(Options options) throws IOException {
        this.options = options;
        report = new Report(options);
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        Options options;
        try {
            options = Options.parse(args);
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\n" + Options.usage());
            System.exit(2);
            return;
        }
        Surge surge = new Surge(options);
        surge.runAll();
        System.exit(surge.failed ? 1 : 0);
    }

    private void runAll() throws IOException, InterruptedException {
        report.printHeading();
        for (Map.Entry<String, Scenario> entry : options.scenarios().entrySet()) {
            String name = entry.getKey();
            if (name.equals("virtual") && Runtime.version().feature() < 21) {
                System.out.println("virtual is skipped: set JAVA_HOME to Java 21 or later.");
                continue;
            }
            // The guards take turns, so that a slow spell of the machine does not fall on one of them alone.
            for (int number = 1; number <= options.runs(); number++) {
                for (Guard guard : options.guards()) {
                    run(new Run(name, entry.getValue(), guard, number));
                }
            }
            report.printScenario(name);
        }
        report.printWarnings();
        if (options.chart()) {
            System.out.println("The chart is "
                    + Files.writeString(options.output().resolve("surge.svg"), Comparison.chart(surges)));
        }
    }

    private void run(Run run) throws IOException, InterruptedException {
        Run.Measured measured;
        try {
            measured = run.measure(options);
        } catch (IOException | UncheckedIOException e) {
            report.warn(run, "The run failed, and is not in the table: " + e);
            failed = true;
            return;
        }
        report.add(run, measured.checks());
        Optional<String> shortfall = measured.results().shortfall();
        if (shortfall.isPresent()) {
            report.warn(run, shortfall.get());
        }
        if (run.name().equals(Shapes.SURGE)) {
            surges.put(run.guard(), measured.results());
        }
        failed |= run.guard() == Guard.STARTER
                && !options.smoke()
                && !measured.checks().stream().allMatch(Check::met);
    }
}
