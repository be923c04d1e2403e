package dev.resilience.benchmarks.surge;

import dev.resilience.benchmarks.surge.server.Guard;
import dev.resilience.load.Chart;
import dev.resilience.load.Results;
import java.util.List;
import java.util.Map;

/** The chart that sets the surge under each peer beside ours. */
final class Comparison {
    private static final List<String> PRIORITIES = List.of("P0", "P1", "P2", "P3");

    private Comparison() {}

    static String chart(Map<Guard, Results> runs) {
        int end = Scenarios.START + Scenarios.SURGE;
        Chart chart = new Chart(Scenarios.START, end, end + Scenarios.AFTER, PRIORITIES);
        runs.forEach((guard, results) -> chart.row(
                guard.library(),
                guard.setUp(),
                PRIORITIES.stream().map(results.all()::of).toList()));
        return chart.outcomes(
                "A surge to ten times capacity",
                "From 180 to 3,000 requests a second, on a pool of 10 connections. Clients hang up after 1 s."
                        + " The figures are for the surge.");
    }
}
