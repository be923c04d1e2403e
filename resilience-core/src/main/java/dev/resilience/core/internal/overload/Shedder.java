package dev.resilience.core.internal.overload;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.OverloadControl.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Decides which calls to admit, for one whole service. It takes no lock and has no thread. */
final class Shedder {
    /*
     * Measuring. Each route keeps a baseline: its mean latency with no queue. The work that ends each second, priced at
     * those baselines, is the useful load. By Little's law that is how many calls would be in flight if none waited,
     * so whatever is in flight beyond it is a queue. The count of calls in flight is the signal because it moves at
     * once: in a tenfold surge, each millisecond spent waiting for a slow answer adds nine to the queue. Slow routes
     * weigh less in the count. A route whose calls pile up while the service answers on time (long polls, a hung
     * dependency) is left out of it, and is held to a few calls of its own if it has stopped answering.
     *
     * Shedding. P3, then P2, are refused when the load passes the useful load plus headroom for bursts. If a priority
     * keeps hitting that cap, it becomes the filler: its cap drops to just above the useful load, which keeps the
     * bottleneck busy and the queue short, and the priority below it gets next to nothing. P1 has a cap only while P2
     * floods in or a queue lasts, and P0 only once a long queue goes on growing. Each cap lapses when it no longer
     * refuses much. A queue in front of the application is invisible to the count, so it is timed apart (Backlog).
     * A request or job that makes many calls at once is no surge, and is given room for them (Bursts).
     *
     * Calibrating. A queue and a slower dependency look alike, and a baseline learned in a queue hides that queue. So
     * under pressure baselines stop following latency, and are now and then measured afresh at low load (Calibration).
     * A slow route that has just opened looks like a queue too, until one of its calls overtakes the others (Opening).
     *
     * The price. A burst beyond the headroom costs some P3 and P2 calls that might have fitted. The service is taken to
     * have one bottleneck, so a priority gives way as a whole. And the decisions need a few dozen answers, which take
     * seconds at tens of requests a second.
     *
     * Every 50 ms one caller runs the tick, which alone touches the estimates and publishes a table of caps. All other
     * calls only count on their own route. Check and count are not one atomic step: a cap can be passed by as many
     * calls as are between the two.
     */

    private static final long TICK_NANOS = 50_000_000;
    private static final long PRESSED_BACKLOG_NANOS = 2_000_000;
    private static final double WARM_UP = 5;
    private static final int FEW_CALLS = 64;
    private static final double REPORT_FOR = 2;
    /** The threads that all stalled routes may hold between them, beyond their usual number. */
    private static final int STALLED_CALLS = 64;

    private final ConcurrentLinkedQueue<Route> added = new ConcurrentLinkedQueue<>();
    private final AtomicLongArray refusals = new AtomicLongArray(4);
    private final AtomicBoolean ticking = new AtomicBoolean();
    private final AtomicBoolean announcing = new AtomicBoolean();
    private final Calibration calibration = new Calibration();
    private final Bursts bursts = new Bursts();
    private final Consumer<Status> onChange;
    private volatile Route[] counted = {};
    private volatile Caps.Table table = new Caps.Table();
    private volatile Status overload = Status.NONE;
    private volatile Status announced = Status.NONE;
    private volatile @Nullable Backlog backlog;
    private volatile boolean pressed;
    private volatile long lastTick;

    // These belong to the thread that holds `ticking`. Times are in seconds.
    private final List<Route> routes = new ArrayList<>();
    private final Capacity capacity = new Capacity();
    private final double[] sinceRefusal = {REPORT_FOR, REPORT_FOR, REPORT_FOR, REPORT_FOR};
    private Caps caps = new Caps();
    private double age;

    Shedder(long now, Consumer<Status> onChange) {
        this.lastTick = now;
        this.onChange = onChange;
    }

    Route route(String name) {
        Route route = new Route(name);
        added.add(route);
        return route;
    }

    void watch(Executor executor, LongSupplier clock) {
        backlog = new Backlog(executor, clock);
    }

    Status overload(long now) {
        tickIfDue(now);
        return overload;
    }

    /** The quick answer of a calm service. If it is no, ask {@link #sheds}. */
    boolean hasRoom(Route route) {
        return !pressed && route.inFlight.get() < route.usual;
    }

    /** Counts a call as in flight. It is {@code ranked} if it, or a call around it, has a priority. */
    Ticket start(Route route, boolean ranked, @Nullable Ticket parent, long now) {
        tickIfDue(now);
        return new Ticket(
                route, ranked, parent, calibration.sampling() ? calibration.enrol(route, load(parent)) : null, now);
    }

    /** Whether to refuse a call. Its {@code origin} is the same for all calls of one request or job. */
    boolean sheds(Route route, Priority priority, @Nullable Ticket parent, int origin, boolean holdsThread, long now) {
        tickIfDue(now);
        bursts.see(route, origin, pressed, now);
        if (priority == Priority.P0 && parent != null && parent.ranked) {
            return false;
        }
        if (priority != Priority.P0 && holdsThread && route.inFlight.get() >= route.stalledCap) {
            if (now - route.nextTrial < 0) {
                route.heldBack = true;
                return true;
            }
            route.nextTrial = now + route.trialPauseNanos;
        }
        Caps.Table limits = table;
        int p = priority.ordinal();
        if (load(parent) < limits.load[p] + bursts.room
                && (Double.isInfinite(limits.backlog[3]) || waiting(now, PRESSED_BACKLOG_NANOS) < limits.backlog[p])) {
            return false;
        }
        refusals.incrementAndGet(p);
        if (!pressed) {
            pressed = true;
        }
        return true;
    }

    /** The weighted calls in flight. A nested call takes the place of its parent. */
    private double load(@Nullable Ticket parent) {
        double load = parent != null && parent.working() ? -parent.route.weight : 0;
        for (Route route : counted) {
            load += route.weight * route.inFlight.get();
        }
        return load;
    }

    private double waiting(long now, long everyNanos) {
        Backlog watched = backlog;
        return watched == null ? 0 : watched.seconds(now, everyNanos);
    }

    private void tickIfDue(long now) {
        if (now - lastTick >= TICK_NANOS && ticking.compareAndSet(false, true)) {
            try {
                long elapsed = now - lastTick;
                if (elapsed >= TICK_NANOS) {
                    lastTick = now;
                    tick(now, elapsed / 1e9);
                }
            } finally {
                ticking.set(false);
            }
            announce();
        }
    }

    /** A listener may be slow, as a first log line is, and must not hold up the ticks at the start of a surge. */
    private void announce() {
        if (!announced.equals(overload) && announcing.compareAndSet(false, true)) {
            try {
                Status latest = overload;
                if (!announced.equals(latest)) {
                    announced = latest;
                    onChange.accept(latest);
                }
            } finally {
                announcing.set(false);
            }
        }
    }

    private void tick(long now, double elapsed) {
        for (Route route = added.poll(); route != null; route = added.poll()) {
            routes.add(route);
        }
        // Patience runs only while we watch, so that a pause of the whole process does not use it up.
        double watched = Math.min(elapsed, 0.1);
        boolean warming = age < WARM_UP;
        double waiting = waiting(now, 0);
        // Calls also overtake each other in a cold JVM that cannot keep up, and while shedding drains a queue.
        double trust = waiting > 0.1 ? 0 : overload.shedding() != null ? 1 : Double.POSITIVE_INFINITY;
        routes.forEach(route -> route.collect(elapsed, warming ? 3 : 2, capacity, trust));
        capacity.update(routes, elapsed, pressed, calibration.undecided());
        age += capacity.answers > 0 ? elapsed : 0;
        int spare = (int) Math.max(
                4, STALLED_CALLS / (1 + routes.stream().filter(Route::stalled).count()));
        int calls = routes.stream().mapToInt(route -> route.inFlight.get()).sum();
        for (Route route : routes) {
            // A route's first answers are its quickest, so the next ones seem late. With few calls, that is no queue.
            boolean settling = calls < FEW_CALLS && route.young() && overload.shedding() == null;
            route.judge(watched, capacity.late && !settling, spare, now);
            route.learn(elapsed, settling || (!pressed && !capacity.late));
        }
        calibration.update(routes, capacity, load(null), watched, pressed, caps.backlogged());
        capacity.weigh(routes);
        counted = routes.stream().filter(Route::counted).toArray(Route[]::new);

        long[] refused = new long[4];
        boolean refusing = false;
        for (int p = 0; p < 4; p++) {
            // A refusal comes soon after a tick, since it would otherwise have run the next one.
            long count = refusals.getAndSet(p, 0);
            sinceRefusal[p] = count > 0 ? elapsed - TICK_NANOS / 1e9 : sinceRefusal[p] + elapsed;
            refused[p] = elapsed < Capacity.IDLE ? count : 0;
            refusing |= sinceRefusal[p] < 0.3;
        }
        double load = load(null);
        caps = elapsed < Capacity.IDLE ? caps : new Caps();
        if (bursts.room >= 1) {
            caps.excuseQueue();
        }
        caps.update(capacity, calibration, load, waiting, refused, watched, warming);
        pressed = refusing || capacity.late || caps.backlogged();
        boolean slack = load < 0.5 * capacity.useful && !calibration.running();
        bursts.update(elapsed, pressed, (refusing && capacity.late) || caps.queueLasts(), slack);
        table = caps.table(capacity, calibration, refusing, warming, sinceRefusal);
        report(load);
    }

    private void report(double load) {
        // A priority that gives way only now and then stays in the report, or every refusal would be news.
        Priority shedding = null;
        for (int p = 3; p >= 0; p--) {
            boolean kept = shedding != null && overload.shedding() == Priority.values()[p] && sinceRefusal[p] < 30;
            shedding = sinceRefusal[p] < REPORT_FOR || kept ? Priority.values()[p] : shedding;
        }
        List<String> stalled = routes.stream()
                .filter(route -> route.heldBack)
                .map(route -> route.name)
                .toList();
        if (shedding != overload.shedding() || !stalled.equals(overload.stalled())) {
            String reason = shedding == null ? "" : shedding == overload.shedding() ? overload.reason() : why(load);
            overload = new Status(shedding, reason, stalled);
        }
    }

    private String why(double load) {
        if (caps.backlogged()) {
            return String.format(Locale.ROOT, "requests wait %.0f ms for a thread", caps.alarming * 1000);
        }
        String slower = String.format(Locale.ROOT, ", and answers take %.1f times as long as usual", capacity.slowdown);
        return String.format(
                Locale.ROOT,
                "%.0f calls are in flight where the work being done needs %.0f%s",
                load,
                Math.max(1, capacity.useful),
                capacity.slowdown > 1.5 ? slower : "");
    }
}
