package dev.resilience.benchmarks.surge;

import dev.resilience.benchmarks.surge.server.Peer;
import dev.resilience.load.Results;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Runs the scenarios that are named, and prints each figure beside its target. It exits with 1 if we miss one. */
public final class Surge {
    private Surge() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Map<String, Scenario> ours = Scenarios.byName();
        Map<String, Scenario> all = new LinkedHashMap<>(ours);
        for (Peer peer : Peer.values()) {
            all.put(
                    peer.name().toLowerCase(Locale.ROOT).replace('_', '-'),
                    Scenarios.surge(Scenarios.SURGE).with("--resilience.enabled=false", "--peer=" + peer));
        }
        List<String> names = List.of(args).equals(List.of("all")) ? List.copyOf(all.keySet()) : List.of(args);
        if (names.isEmpty() || !all.keySet().containsAll(names)) {
            System.err.println("Name `all`, or some of: " + String.join(" ", all.keySet()));
            System.exit(2);
        }
        boolean missed = false;
        for (Map.Entry<String, Scenario> entry : all.entrySet()) {
            if (names.contains(entry.getKey())) {
                missed |= !run(entry.getKey(), entry.getValue()) && ours.containsKey(entry.getKey());
            }
        }
        System.exit(missed ? 1 : 0);
    }

    private static boolean run(String name, Scenario scenario) throws IOException, InterruptedException {
        System.out.println(name);
        if (name.equals("virtual") && Runtime.version().feature() < 21) {
            System.out.println("  Skipped: set JAVA_HOME to Java 21 or later.");
            return true;
        }
        Results results = scenario.run(name, Long.getLong("seed", 1));
        List<Check> checks = scenario.checks().apply(results);
        checks.forEach(check -> System.out.println(check.line()));
        results.shortfall().ifPresent(warning -> System.out.println("  " + warning));
        return checks.stream().allMatch(Check::met);
    }
}
