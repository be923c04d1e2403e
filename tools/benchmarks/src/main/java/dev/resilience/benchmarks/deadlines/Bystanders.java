package dev.resilience.benchmarks.deadlines;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.testing.FaultyRelay;
import dev.resilience.testing.ThrowawayPostgres;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** How late an unrelated 100 ms timeout on a future fires, while 500 other calls are stuck after their own timeouts. */
final class Bystanders {
    private static final int STUCK = 500;
    private static final int PROBES = 300;
    private static final long PROBE_GAP_MILLIS = 10;

    /** Makes the calls that get stuck until {@code recovery} completes. */
    private interface Trouble {
        void start(App app, FaultyRelay relay, CompletableFuture<String> recovery) throws Exception;
    }

    private Bystanders() {}

    static void run(ThrowawayPostgres postgres) throws Exception {
        System.out.println("ms past an unrelated 100 ms deadline, 300 futures in 3 s: p50, p99, most; our threads");
        measure("warm-up", postgres, 10, (app, relay, recovery) -> {});
        measure("nothing stuck", postgres, 10, (app, relay, recovery) -> {});
        measure("500 blocking fallbacks", postgres, 10, (app, relay, recovery) -> timeOut(app, recovery));
        measure("500 slow listeners", postgres, 10, (app, relay, recovery) -> {
            app.resilience().addListener(event -> {
                if (event.source().endsWith("stuck")) {
                    recovery.join();
                }
            });
            timeOut(app, CompletableFuture.completedFuture("spare"));
        });
        measure("500 frozen queries", postgres, STUCK, Bystanders::freezeQueries);
    }

    private static void timeOut(App app, CompletableFuture<String> fallback) {
        app.guard(Kind.FEATURE, "stuck", Map.of());
        Guard guard = app.guard(Kind.TIMEOUT, "stuck", Map.of("duration", "500ms"));
        for (int i = 0; i < STUCK; i++) {
            var unused = guard.<String>callAsync(
                    CompletableFuture::new, error -> CompletableFuture.completedFuture(fallback.join()));
        }
    }

    /** The relay falls silent once every connection is borrowed, so the queries and their cancels get no answer. */
    private static void freezeQueries(App app, FaultyRelay relay, CompletableFuture<String> recovery) throws Exception {
        Guard guard = app.guard(Kind.TIMEOUT, "stuck", Map.of("duration", "1s"));
        List<Connection> connections = new ArrayList<>();
        while (connections.size() < STUCK) {
            connections.add(app.pool.getConnection());
        }
        relay.dropRequests(packet -> recovery.join().isEmpty());
        for (Connection connection : connections) {
            app.threads.execute(() -> {
                try (connection) {
                    guard.call(() -> connection.createStatement().execute("select 1"));
                } catch (SQLException | DeadlineExceededException expected) {
                    // Only the bystanders are measured.
                }
            });
        }
    }

    private static void measure(String name, ThrowawayPostgres postgres, int connections, Trouble trouble)
            throws Exception {
        CompletableFuture<String> recovery = new CompletableFuture<>();
        try (FaultyRelay relay = new FaultyRelay(postgres.port());
                App app = new App(ThrowawayPostgres.urlAt(relay.port()), connections)) {
            try {
                Guard unrelated = app.guard(Kind.TIMEOUT, "unrelated", Map.of("duration", "100ms"));
                trouble.start(app, relay, recovery);
                List<CompletableFuture<Double>> probes = new ArrayList<>();
                for (int i = 0; i < PROBES; i++) {
                    long start = System.nanoTime();
                    probes.add(unrelated
                            .<Double>callAsync(CompletableFuture::new)
                            .exceptionally(timeout -> (System.nanoTime() - start) / 1e6 - 100));
                    Thread.sleep(PROBE_GAP_MILLIS);
                }
                double[] late = probes.stream()
                        .mapToDouble(CompletableFuture::join)
                        .sorted()
                        .toArray();
                // A worker lives for 10 s after its last task, so this is the most that there have been.
                long threads = Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> thread.getName().startsWith("resilience-"))
                        .count();
                System.out.printf(
                        "  %-24s %6.1f %6.1f %6.1f %5d%n",
                        name, late[PROBES / 2], late[PROBES * 99 / 100 - 1], late[PROBES - 1], threads);
            } finally {
                recovery.complete("recovered");
            }
        }
    }
}
