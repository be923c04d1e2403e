package dev.resilience.benchmarks.surge;

import dev.resilience.benchmarks.surge.server.Peer;
import dev.resilience.load.Chart;
import dev.resilience.load.Results;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The same surge under each peer, and the chart that sets them beside ours. */
final class Comparison {
    static final String OURS = "surge";

    private static final List<String> PRIORITIES = List.of("P0", "P1", "P2", "P3");

    private Comparison() {}

    static Map<String, Scenario> peers() {
        Map<String, Scenario> peers = new LinkedHashMap<>();
        for (Peer peer : Peer.values()) {
            peers.put(
                    name(peer), Scenarios.surge(Scenarios.SURGE).with("--resilience.enabled=false", "--peer=" + peer));
        }
        return peers;
    }

    private static String name(Peer peer) {
        return peer.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Takes the results by scenario name. */
    static String chart(Map<String, Results> runs) {
        int end = Scenarios.START + Scenarios.SURGE;
        Chart chart = new Chart(Scenarios.START, end, end + Scenarios.AFTER, PRIORITIES);
        row(chart, "This starter", "default settings", runs.get(OURS));
        for (Peer peer : Peer.values()) {
            row(chart, peer.library(), peer.setUp(), runs.get(name(peer)));
        }
        return chart.outcomes(
                "A surge to ten times capacity",
                "From 180 to 3,000 requests a second, on a pool of 10 connections. Clients hang up after 1 s."
                        + " The figures are for the surge.");
    }

    private static void row(Chart chart, String label, String note, @Nullable Results results) {
        if (results != null) {
            chart.row(label, note, PRIORITIES.stream().map(results.all()::of).toList());
        }
    }
}
