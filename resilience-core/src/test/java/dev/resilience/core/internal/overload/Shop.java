package dev.resilience.core.internal.overload;

import dev.resilience.core.Priority;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleFunction;
import java.util.function.DoubleSupplier;
import java.util.function.UnaryOperator;

/** A simulated service with an endpoint for each priority, all behind one bottleneck. */
final class Shop {
    /** Traffic by priority, as shares of the capacity. */
    static final double[] CALM = {0.19, 0.127, 0.127, 0.127};

    static final double[] SURGE = {0.475, 0.317, 3.96, 4.75};

    /** What the queries wait for. */
    enum Bottleneck {
        POOL,
        SEMAPHORE,
        OVERSIZED_POOL
    }

    /**
     * A kind of service.
     *
     * @param capacity in requests a second
     * @param slots how many queries run at once
     * @param onset when trouble starts, after enough calls to know the service
     * @param hold how long it lasts
     */
    record Size(int capacity, int slots, double onset, double hold) {
        static final Size SMALL = new Size(21, 2, 20, 60);
        static final Size USUAL = new Size(316, 10, 5, 8);
        static final Size LARGE = new Size(3_000, 30, 4, 2.5);

        double query() {
            return slots / (double) capacity;
        }

        double end() {
            return onset + hold;
        }

        /** So few calls that chance alone makes queues of half a second. Such a service has figures of its own. */
        boolean small() {
            return capacity < 100;
        }
    }

    record Setup(Size size, Bottleneck bottleneck, int threads) {
        static final Setup USUAL = new Setup(Size.USUAL, Bottleneck.POOL, 200);

        @Override
        public String toString() {
            return size.capacity + "/s " + bottleneck + (threads == Service.UNBOUNDED ? " virtual" : " " + threads);
        }
    }

    final Service service;
    final SimulatedTime time;
    final Size size;
    final double from;
    final double to;
    final UnaryOperator<Step> bottleneck;
    final Step query;
    final List<Service.Route> routes = new ArrayList<>();
    DoubleSupplier queryTime;

    Shop(Setup setup, long seed) {
        size = setup.size;
        from = size.onset;
        to = size.end();
        service = new Service(seed, setup.threads, size.capacity > 1000 ? 16 : 2);
        time = service.time;
        queryTime = () -> time.around(size.query());
        Permits slots = new Permits(time, size.slots);
        UnaryOperator<Step> pool = service.pool(setup.bottleneck == Bottleneck.POOL ? size.slots : 10 * size.slots);
        bottleneck = switch (setup.bottleneck) {
            case POOL -> pool;
            case SEMAPHORE -> slots::around;
            case OVERSIZED_POOL -> work -> pool.apply(slots.around(work));
        };
        query = bottleneck.apply(service.sleep(() -> queryTime.getAsDouble()));
    }

    Shop open(DoubleFunction<double[]> traffic) {
        return open(query, traffic);
    }

    Shop open(Step work, DoubleFunction<double[]> traffic) {
        for (Priority priority : Priority.values()) {
            int p = routes.size();
            routes.add(
                    service.route(priority.name(), priority, work).load(now -> traffic.apply(now)[p] * size.capacity));
        }
        return this;
    }

    Shop calm() {
        return open(now -> CALM);
    }

    /** Calm, with this traffic between {@link #from} and {@link #to}. */
    DoubleFunction<double[]> during(double... traffic) {
        return now -> isOn(now) ? traffic : CALM;
    }

    boolean isOn(double now) {
        return now >= from && now < to;
    }

    /** Runs on until every request sent before {@code end} is answered or given up. */
    Shop run(double end) {
        time.runUntil(end + 1);
        return this;
    }

    Results p(int priority) {
        return routes.get(priority).results;
    }

    double success(int priority) {
        return p(priority).success(from, to);
    }

    /** Answers in time, as a percentage of the capacity. */
    double goodput(double start, double end) {
        return 100
                * routes.stream()
                        .mapToLong(route -> route.results.inTime(start, end))
                        .sum()
                / (end - start)
                / size.capacity;
    }
}
