package dev.resilience.benchmarks.surge;

import dev.resilience.load.Results;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Runs the scenarios that are named, and prints each figure beside its target. It exits with 1 if we miss one. */
public final class Surge {
    private Surge() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Map<String, Scenario> ours = Scenarios.byName();
        Map<String, Scenario> all = new LinkedHashMap<>(ours);
        all.putAll(Comparison.peers());
        List<String> names = new ArrayList<>(List.of(args));
        if (names.remove("targets")) {
            names.addAll(ours.keySet());
        }
        boolean compare = names.remove("compare");
        if (compare) {
            names.add(Comparison.OURS);
            names.addAll(Comparison.peers().keySet());
        }
        if (names.isEmpty() || !all.keySet().containsAll(names)) {
            System.err.println("Name `compare`, `targets`, or some of: " + String.join(" ", all.keySet()));
            System.exit(2);
        }
        all.keySet().retainAll(names);

        boolean missed = false;
        Map<String, Results> runs = new HashMap<>();
        for (Map.Entry<String, Scenario> entry : all.entrySet()) {
            String name = entry.getKey();
            System.out.println(name);
            if (name.equals("virtual") && Runtime.version().feature() < 21) {
                System.out.println("  Skipped: set JAVA_HOME to Java 21 or later.");
                continue;
            }
            Results results = entry.getValue().run(name, Long.getLong("seed", 1));
            runs.put(name, results);
            for (Check check : entry.getValue().checks().apply(results)) {
                System.out.println(check.line());
                missed |= !check.met() && ours.containsKey(name);
            }
            results.shortfall().ifPresent(warning -> System.out.println("  " + warning));
        }
        if (compare) {
            System.out.println(
                    "The chart is " + Files.writeString(Scenario.OUTPUT.resolve("surge.svg"), Comparison.chart(runs)));
        }
        System.exit(missed ? 1 : 0);
    }
}
