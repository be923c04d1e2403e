package dev.resilience.benchmarks.surge;

import static java.nio.file.StandardOpenOption.APPEND;

import dev.resilience.benchmarks.surge.server.Guard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Appends each run to results.tsv as it ends, and prints the worst run of each figure as each scenario ends. */
final class Report {
    private static final String ROW = "%-16s %-46s %-9s";

    private final Options options;
    private final Path file;
    /** Of the current scenario, by the figure's name. */
    private final Map<String, Map<Guard, Check>> worst = new LinkedHashMap<>();

    private final List<String> warnings = new ArrayList<>();

    Report(Options options) throws IOException {
        this.options = options;
        file = Files.createDirectories(options.output()).resolve(options.smoke() ? "smoke.tsv" : "results.tsv");
        if (!Files.exists(file)) {
            Files.writeString(file, "time\tlibraries\tshape\tguard\trun\twhat\tfigure\ttarget\tverdict\n");
        }
    }

    void printHeading() {
        System.out.println((options.smoke()
                        ? "A smoke test, whose figures mean nothing."
                        : "The worst of " + options.runs() + " run(s).")
                + " * marks a missed target. Every run is in " + file);
        StringBuilder heading = new StringBuilder(ROW.formatted("shape", "figure", "target"));
        options.guards().forEach(guard -> heading.append(cell(guard, guard.label() + " ")));
        System.out.println(heading.toString().stripTrailing());
    }

    void add(Run run, List<Check> checks) throws IOException {
        for (Check check : checks) {
            worst.computeIfAbsent(check.what(), what -> new EnumMap<>(Guard.class))
                    .merge(run.guard(), check, Check::worse);
            String verdict = check.target().isEmpty() ? "" : check.met() ? "met" : "MISSED";
            append(
                    run,
                    check.what().strip(),
                    String.format(Locale.ROOT, "%.3f", check.figure()),
                    check.target(),
                    verdict);
        }
    }

    void warn(Run run, String warning) throws IOException {
        warnings.add(run.id() + ": " + warning);
        append(run, warning, "", "", "WARNING");
    }

    private void append(Run run, String... columns) throws IOException {
        String line = String.join(
                "\t",
                Instant.now().truncatedTo(ChronoUnit.SECONDS).toString(),
                options.libraries().toAbsolutePath().toString(),
                run.name(),
                run.guard().label(),
                String.valueOf(run.number()),
                String.join("\t", columns));
        Files.writeString(file, line + "\n", APPEND);
    }

    void printScenario(String name) {
        String first = name;
        for (Map<Guard, Check> checks : worst.values()) {
            Check any = checks.values().iterator().next();
            StringBuilder row = new StringBuilder(ROW.formatted(first, any.what(), any.target()));
            for (Guard guard : options.guards()) {
                Check check = checks.get(guard);
                row.append(cell(
                        guard,
                        check == null
                                ? "- "
                                : String.format(Locale.ROOT, "%.2f%s", check.figure(), check.met() ? " " : "*")));
            }
            System.out.println(row.toString().stripTrailing());
            first = "";
        }
        worst.clear();
    }

    void printWarnings() {
        warnings.forEach(System.out::println);
    }

    private static String cell(Guard guard, String text) {
        return " ".repeat(Math.max(1, Math.max(10, guard.label().length() + 2) - text.length())) + text;
    }
}
