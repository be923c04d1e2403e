package dev.resilience.load;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;

/**
 * Sends flows to a server on this machine, from the calling thread alone. The load is open-loop: arrivals are drawn
 * from the seed beforehand, and a slow server does not slow them down. A run ends when its last visit has ended.
 */
public final class Generator {
    /** Is called after each whole second, on the generator's thread. It should be quick. */
    public interface Progress {
        void at(int second, Results soFar);
    }

    private final InetSocketAddress target;
    private final long seed;
    private final int maxConnections;

    public Generator(InetSocketAddress target, long seed) {
        this(target, seed, 6_000);
    }

    Generator(InetSocketAddress target, long seed, int maxConnections) {
        if (target.isUnresolved() || !target.getAddress().isLoopbackAddress()) {
            throw new IllegalArgumentException("Load goes only to a loopback address, and not to " + target);
        }
        this.target = target;
        this.seed = seed;
        this.maxConnections = maxConnections;
    }

    /** Runs the flows to their end. An interrupt ends the run early, and stays set. */
    public Results run(List<Flow> flows, Progress progress) throws IOException {
        SplittableRandom random = new SplittableRandom(seed);
        List<Visits> all = new ArrayList<>();
        flows.forEach(flow -> all.add(new Visits(flow, flow.schedule().arrivals(random.split()))));
        Results results = new Results(all);
        List<FlowRunner> runners = all.stream().map(FlowRunner::new).toList();
        try (Selector selector = Selector.open();
                Connections connections = new Connections(target, selector, maxConnections)) {
            for (int second = 0; !Thread.currentThread().isInterrupted(); ) {
                double wake = Double.POSITIVE_INFINITY;
                for (FlowRunner runner : runners) {
                    wake = Math.min(wake, runner.advance(connections, results));
                }
                if (wake == Double.POSITIVE_INFINITY) {
                    break;
                }
                if (connections.now() >= second + 1) {
                    progress.at(++second, results);
                }
                connections.await(Math.min(wake, second + 1));
            }
        }
        return results;
    }

    /** Runs one flow's schedule. */
    private static final class FlowRunner {
        /** A flow that has fallen behind starts at most this many visits at a time, so that it does not delay the others. */
        private static final int BATCH = 64;

        /** A visit, and the deadline that it had when it was queued. */
        private record Open(Visit visit, double deadline) {}

        private final Visits visits;
        private final PriorityQueue<Open> open = new PriorityQueue<>(Comparator.comparingDouble(Open::deadline));

        private int next;

        FlowRunner(Visits visits) {
            this.visits = visits;
        }

        /** Starts or times out the visits that are due, and returns the time at which there is more to do. */
        double advance(Connections connections, Results results) {
            double now = connections.now();
            while (!open.isEmpty()
                    && (open.element().visit().ended() || open.element().deadline() <= now)) {
                Visit visit = open.remove().visit();
                if (!visit.ended() && visit.deadline() > now) {
                    open.add(new Open(visit, visit.deadline()));
                } else {
                    connections.timeOut(visit);
                }
            }
            double[] starts = visits.starts;
            for (int last = next + BATCH; next < Math.min(last, starts.length) && starts[next] <= now; next++) {
                results.sent(now - starts[next]);
                Visit visit = new Visit(visits, next);
                connections.send(visit);
                open.add(new Open(visit, visit.deadline()));
            }
            return Math.min(
                    next < starts.length ? starts[next] : Double.POSITIVE_INFINITY,
                    open.isEmpty()
                            ? Double.POSITIVE_INFINITY
                            : open.element().visit().ended()
                                    ? now
                                    : open.element().deadline());
        }
    }
}
