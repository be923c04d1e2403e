package dev.resilience.core.internal.overload;

import dev.resilience.core.Priority;
import dev.resilience.core.internal.overload.Simulation.Feature;
import dev.resilience.core.internal.overload.Simulation.Server;
import dev.resilience.core.internal.overload.Simulation.Work;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleFunction;

/** A simulated service with a feature of each priority, all behind one bottleneck. */
final class Shop {
    /** Traffic by priority, as shares of the capacity. */
    static final double[] CALM = {0.1, 0.1, 0.2, 0.2};

    static final double[] SURGE = {0.5, 1 / 3.0, 12.5 / 3, 5};

    /** A capacity in requests a second, the pool that gives it, and how long a test holds its load. */
    record Size(int capacity, int pool, double hold) {
        double query() {
            return pool / (double) capacity;
        }

        /** When trouble starts: after the warm-up, and after enough calls to know the service. */
        double onset() {
            return small() ? 30 : capacity > 10_000 ? 5.5 : 10;
        }

        double end() {
            return onset() + hold;
        }

        /** So few calls that chance alone makes queues of half a second. Such a service has figures of its own. */
        boolean small() {
            return capacity < 100;
        }

        @Override
        public String toString() {
            return capacity + "/s";
        }
    }

    static final List<Size> SIZES =
            List.of(new Size(20, 2, 240), new Size(300, 10, 120), new Size(3_000, 30, 20), new Size(50_000, 50, 3));

    final Simulation sim;
    final Simulation.Pool pool;
    final List<Feature> features = new ArrayList<>();
    private final Size size;

    Shop(Size size, Server server, long seed) {
        this.size = size;
        sim = new Simulation(server, seed);
        pool = sim.new Pool(size.pool, () -> sim.around(size.query()));
    }

    Shop open(DoubleFunction<double[]> traffic) {
        return open(pool, traffic);
    }

    Shop open(Work work, DoubleFunction<double[]> traffic) {
        for (Priority priority : Priority.values()) {
            int p = features.size();
            features.add(sim.new Feature(priority.name(), priority, work)
                    .requested(time -> traffic.apply(time)[p] * size.capacity));
        }
        return this;
    }

    Feature add(Priority priority, Work work) {
        features.add(sim.new Feature("feature-" + features.size(), priority, work));
        return features.get(features.size() - 1);
    }

    /** Runs on until every request sent before {@code end} is answered or given up. */
    Shop run(double end) {
        sim.runUntil(end + Simulation.CLIENT_PATIENCE);
        return this;
    }

    Results p(int priority) {
        return features.get(priority).results;
    }

    long shed(double from, double to) {
        return features.stream().mapToLong(f -> f.results.shed(from, to)).sum();
    }

    long inTime(double from, double to) {
        return features.stream().mapToLong(f -> f.results.inTime(from, to)).sum();
    }

    /** Answers in time, as a percentage of the capacity. */
    double goodput(double from, double to) {
        return 100 * inTime(from, to) / (to - from) / size.capacity;
    }
}
