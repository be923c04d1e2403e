package dev.resilience.core.internal.overload;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.OverloadControl;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.function.DoubleUnaryOperator;

/**
 * A server in virtual time, around the real controller. Clients arrive at random whether or not the server keeps up,
 * and hang up after a second while their work runs on. Times are in seconds.
 */
final class Simulation {
    static final double CLIENT_PATIENCE = 1;

    enum Server {
        /** 200 threads behind a queue that the controller can time. */
        THREAD_POOL(200, true),
        /** 200 threads behind a queue that it cannot see. */
        HIDDEN_QUEUE(200, false),
        /** Virtual threads or reactive code: every request is in flight at once. */
        UNBOUNDED(Integer.MAX_VALUE, false),
        /** Work that never yields, on two event loops or carrier threads. */
        EVENT_LOOPS(2, true);

        final int threads;
        final boolean watched;

        Server(int threads, boolean watched) {
            this.threads = threads;
            this.watched = watched;
        }
    }

    /** Something that takes time, and then says whether it answered. */
    interface Work {
        void run(Ticket ticket, Consumer<Boolean> done);
    }

    private record Event(double at, long order, Runnable action) {}

    final SplittableRandom random;
    final List<OverloadControl.Status> changes = new ArrayList<>();
    final Shedder shedder = new Shedder(0, changes::add);
    double now;

    private final PriorityQueue<Event> events =
            new PriorityQueue<>((a, b) -> a.at != b.at ? Double.compare(a.at, b.at) : Long.compare(a.order, b.order));
    private final ArrayDeque<Runnable> accepted = new ArrayDeque<>();
    private long order;
    private int requests;
    private int idleThreads;
    private double pausedUntil;
    private boolean dispatching;

    Simulation(Server server, long seed) {
        random = new SplittableRandom(seed);
        idleThreads = server.threads;
        if (server.watched) {
            shedder.watch(
                    task -> after(
                            0,
                            () -> accept(() -> {
                                task.run();
                                idleThreads++;
                            })),
                    this::nanos);
        }
    }

    long nanos() {
        return (long) (now * 1e9);
    }

    void after(double delay, Runnable action) {
        events.add(new Event(now + delay, order++, action));
    }

    /** Stops the whole process. What falls due meanwhile happens when it goes on. */
    void pause(double at, double length) {
        after(at - now, () -> pausedUntil = now + length);
    }

    void runUntil(double end) {
        while (!events.isEmpty() && events.peek().at <= end) {
            Event event = events.poll();
            now = Math.max(event.at, pausedUntil);
            event.action.run();
        }
        now = end;
    }

    private void accept(Runnable request) {
        accepted.add(request);
        dispatch();
    }

    private void dispatch() {
        if (!dispatching) {
            dispatching = true;
            while (idleThreads > 0 && !accepted.isEmpty()) {
                idleThreads--;
                accepted.poll().run();
            }
            dispatching = false;
        }
    }

    /** Between 15 and 40 parts in 27.5 of the mean, like the query of the reference surge. */
    double around(double mean) {
        return mean * (15 + 25 * random.nextDouble()) / 27.5;
    }

    double exponential(double mean) {
        return -mean * Math.log(1 - random.nextDouble());
    }

    /** A dependency with no queue. */
    Work delay(DoubleSupplier seconds) {
        return (ticket, done) -> after(seconds.getAsDouble(), () -> done.accept(true));
    }

    /** A connection pool: first come, first served. */
    final class Pool implements Work {
        int size;
        DoubleSupplier query;
        private final ArrayDeque<Consumer<Boolean>> waiting = new ArrayDeque<>();
        private int busy;

        Pool(int size, DoubleSupplier query) {
            this.size = size;
            this.query = query;
        }

        @Override
        public void run(Ticket ticket, Consumer<Boolean> done) {
            waiting.add(done);
            serve();
        }

        private void serve() {
            while (busy < size && !waiting.isEmpty()) {
                Consumer<Boolean> done = waiting.poll();
                busy++;
                after(query.getAsDouble(), () -> {
                    busy--;
                    serve();
                    done.accept(true);
                });
            }
        }
    }

    /** Cores that all runnable threads share equally. */
    final class Cpu implements Work {
        private record Job(double endsAt, Consumer<Boolean> done) {}

        private final PriorityQueue<Job> jobs = new PriorityQueue<>(Comparator.comparingDouble(Job::endsAt));
        private final int cores;
        private final double cost;
        private double progress;
        private double updated;
        private long version;

        Cpu(int cores, double cost) {
            this.cores = cores;
            this.cost = cost;
        }

        @Override
        public void run(Ticket ticket, Consumer<Boolean> done) {
            advance();
            jobs.add(new Job(progress + around(cost), done));
            plan();
        }

        private double speed() {
            return Math.min(1, cores / (double) Math.max(1, jobs.size()));
        }

        private void advance() {
            progress += (now - updated) * speed();
            updated = now;
        }

        private void plan() {
            long planned = ++version;
            if (!jobs.isEmpty()) {
                after(Math.max(0, jobs.peek().endsAt - progress) / speed(), () -> {
                    if (planned == version) {
                        advance();
                        Job job = jobs.poll();
                        plan();
                        job.done.accept(true);
                    }
                });
            }
        }
    }

    /** A guarded feature, with a record of how its calls ended. */
    final class Feature {
        final Results results = new Results();
        Work work;
        private final Route route;
        private final Priority priority;
        private boolean holdsThread = true;

        Feature(String name, Priority priority, Work work) {
            this.route = shedder.route(name);
            this.priority = priority;
            this.work = work;
        }

        void call(Ticket parent, double sentAt, Runnable then) {
            call(parent, parent == null ? ++requests : System.identityHashCode(parent), sentAt, then);
        }

        /** A call from a scheduled job or a listener. */
        void callInBackground(Runnable then) {
            call(null, Bursts.NO_ORIGIN, now, then);
        }

        private void call(Ticket parent, int origin, double sentAt, Runnable then) {
            if (priority != null
                    && !shedder.hasRoom(route)
                    && shedder.sheds(route, priority, parent, origin, holdsThread, nanos())) {
                results.add(sentAt, now, Results.End.SHED);
                then.run();
                return;
            }
            Ticket ticket = shedder.start(route, priority != null, parent, nanos());
            work.run(ticket, answered -> {
                ticket.finish(answered, nanos());
                boolean inTime = answered && now - sentAt <= CLIENT_PATIENCE;
                results.add(sentAt, now, inTime ? Results.End.IN_TIME : Results.End.LOST);
                then.run();
            });
        }

        /** Sends requests at a rate that depends on the time. They hold a thread until they end. */
        Feature requested(DoubleUnaryOperator rate) {
            arrive(now, rate);
            return this;
        }

        /** The same, for requests that give their thread back at once. */
        Feature requestedAsync(DoubleUnaryOperator rate) {
            holdsThread = false;
            return requested(rate);
        }

        private void arrive(double last, DoubleUnaryOperator rate) {
            // Gaps are drawn afresh every 10 ms, so that a change of rate takes effect at once.
            double gap = exponential(1 / rate.applyAsDouble(last));
            double at = last + (gap < 0.01 ? gap : 0.01);
            after(at - now, () -> {
                arrive(at, rate);
                if (gap < 0.01) {
                    results.sent(at);
                    accept(() -> serve(at));
                }
            });
        }

        private void serve(double sentAt) {
            idleThreads += holdsThread ? 0 : 1;
            call(null, sentAt, () -> {
                idleThreads += holdsThread ? 1 : 0;
                dispatch();
            });
        }
    }
}
