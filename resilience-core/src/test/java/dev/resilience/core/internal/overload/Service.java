package dev.resilience.core.internal.overload;

import dev.resilience.core.Event;
import dev.resilience.core.Priority;
import dev.resilience.core.internal.engine.CallContext;
import dev.resilience.core.internal.engine.CallState;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Enforcer;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Plan;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.PoolGate;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.settings.Mode;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.DoubleSupplier;
import java.util.function.DoubleUnaryOperator;
import java.util.function.UnaryOperator;

/** A simulated server around the real overload controller. Every request costs a thread and CPU, even one that is refused. */
final class Service {
    static final int UNBOUNDED = 1_000_000;

    /** The CPU that it takes to read a request, and again to write its reply. */
    double overhead = 0.0001;

    /** Whether callers cannot be told apart. */
    boolean anonymous;

    final SimulatedTime time;
    final Cpu cpu;
    final Engine engine;
    final List<String> announcements = new ArrayList<>();
    private final Permits threads;
    private final Plan plan;
    private final LongAdder shed = new LongAdder();
    private final List<Results> all = new ArrayList<>();
    private final Exception failure = new Exception();
    private int visitors;

    /** With {@link #UNBOUNDED} threads, it is a server on virtual threads. */
    Service(long seed, int threadCount, int cores) {
        time = new SimulatedTime(seed);
        cpu = new Cpu(time, cores);
        engine = Engine.create(time, Host.NONE);
        plan = engine.plan(List.of(), List.of());
        threads = new Permits(time, threadCount);
        engine.overload().expectPriorities();
        if (threadCount < UNBOUNDED) {
            engine.overload()
                    .limitThreads(
                            threadCount,
                            task -> threads.take(() -> time.execute(() -> {
                                task.run();
                                threads.release();
                            })));
        }
        engine.addListener(event -> {
            if (event.type() == Event.Type.STATE_CHANGED) {
                announcements.add(event.detail());
            }
        });
    }

    /** How many requests and parts, that began between two times, were refused. */
    long shed(double from, double to) {
        return all.stream().mapToLong(results -> results.shed(from, to)).sum();
    }

    Step sleep(DoubleSupplier seconds) {
        return (context, done) -> time.after(seconds.getAsDouble(), () -> done.accept(Outcome.SUCCESS));
    }

    Step compute(DoubleSupplier seconds) {
        return (context, done) -> cpu.use(seconds.getAsDouble(), () -> done.accept(Outcome.SUCCESS));
    }

    /** A connection pool with its gate. The result runs a step with a connection. */
    UnaryOperator<Step> pool(int size) {
        Permits connections = new Permits(time, size);
        PoolGate gate = engine.overload().pool("main", () -> size, connections::users);
        return work -> (context, done) -> {
            PoolGate.Lease lease = gate.borrow(context.call(), context.held(), context.blocks(), 30_000_000_000L);
            Step.Context holding = new Step.Context(context.call(), context.request(), lease, context.blocks());
            var unused = lease.ready()
                    .whenComplete((none, error) -> time.execute(() -> {
                        if (error != null) {
                            done.accept(
                                    error.getCause() instanceof TimeoutException ? Outcome.FAILURE : Outcome.REFUSED);
                            return;
                        }
                        connections.around(work).run(holding, outcome -> {
                            lease.close();
                            done.accept(outcome);
                        });
                    }));
        };
    }

    private OverloadControl.Admission admission(String name) {
        return engine.overload().admission(name, name, new Enforcer(engine, name, () -> Mode.ENFORCE), shed);
    }

    Step feature(String name, Priority priority, Step work) {
        Policy policy =
                admission(name).forFeature(new Feature(priority), call -> false).policy();
        return guarded(work, call -> {
            call.setPriority(priority);
            return policy.acquire(call);
        });
    }

    /** Records what becomes of a step that is not a whole request. */
    Step counted(Results results, Step step) {
        all.add(results);
        return (context, done) -> {
            Results.Entry entry = results.begin(time.now());
            step.run(context, outcome -> end(entry, outcome, done));
        };
    }

    private void end(Results.Entry entry, Outcome outcome, Consumer<Outcome> done) {
        entry.outcome = outcome;
        entry.latency = time.now() - entry.start;
        done.accept(outcome);
    }

    /** Drives a policy as the blocking driver does, but in virtual time. */
    private Step guarded(Step work, Policy policy) {
        return (context, done) -> {
            CallState call = CallState.of(plan.newCall(null));
            call.nestIn(context.call());
            call.setCaller(new CallContext.CallerSnapshot(null, context.request()));
            follow(
                    policy.acquire(call),
                    work,
                    new Step.Context(call, context.request(), context.held(), context.blocks()),
                    done);
        };
    }

    private void follow(Decision decision, Step work, Step.Context context, Consumer<Outcome> done) {
        if (decision instanceof Decision.Wait wait) {
            var unused = wait.signal()
                    .thenRun(() -> time.execute(() -> follow(wait.resume().get(), work, context, done)));
        } else if (decision instanceof Permit permit) {
            work.run(context, outcome -> {
                if (outcome != Outcome.SUCCESS) {
                    context.call().end(failure, outcome);
                }
                permit.release(context.call());
                done.accept(outcome);
            });
        } else {
            done.accept(Outcome.REFUSED);
        }
    }

    /** Runs a step on a thread that belongs to no request. */
    void inBackground(Step step, Consumer<Outcome> done) {
        step.run(new Step.Context(null, null, null, true), done);
    }

    /** An endpoint whose handler is a feature, or with a null priority has no annotation. */
    Route route(String name, Priority priority, Step work) {
        OverloadControl.Admission admission = admission("GET /" + name);
        Step handler = priority == null ? work : feature(name, priority, work);
        Step checked = guarded(handler, admission::refuseEarly);
        Step rest = (context, done) -> (admission.mayRefuseEarly() ? checked : handler).run(context, done);
        return new Route(guarded(rest, call -> admission.admitRequest(call, null)), new Results());
    }

    final class Route {
        final Results results;
        private final Step handler;

        private Route(Step handler, Results results) {
            this.handler = handler;
            this.results = results;
            all.add(results);
        }

        /** The same endpoint, with results of its own. */
        Route apart() {
            return new Route(handler, new Results());
        }

        void send(String user, Consumer<Outcome> done) {
            send(user, time.now(), done);
        }

        private void send(String user, double due, Consumer<Outcome> done) {
            Results.Entry entry = results.begin(due);
            threads.take(() -> cpu.use(overhead, () -> {
                engine.overload().countThread(1);
                handler.run(
                        new Step.Context(null, new UserRequest(user), null, true),
                        outcome -> cpu.use(overhead, () -> {
                            engine.overload().countThread(-1);
                            threads.release();
                            end(entry, outcome, done);
                        }));
            }));
        }

        /** Sends requests at random, each from a new user, at a rate that depends on the time. */
        Route load(DoubleUnaryOperator rate) {
            arrivals(rate, due -> send(newUser(), due, outcome -> {}));
            return this;
        }
    }

    String newUser() {
        return anonymous ? null : "user-" + visitors++;
    }

    /** Poisson arrivals. The rate is read every 10 ms. */
    void arrivals(DoubleUnaryOperator rate, DoubleConsumer arrival) {
        arrive(0, rate, arrival);
    }

    private void arrive(double from, DoubleUnaryOperator rate, DoubleConsumer arrival) {
        double gap = time.exponential(1 / rate.applyAsDouble(from));
        double due = from + Math.min(gap, 0.01);
        time.after(due - time.now(), () -> {
            if (gap <= 0.01) {
                arrival.accept(due);
            }
            arrive(due, rate, arrival);
        });
    }

    private record Feature(Priority priority) implements OverloadControl.Feature {
        @Override
        public boolean isExempt() {
            return false;
        }

        @Override
        public void onRefusedEarly(Call request) {}
    }

    static final class UserRequest extends Request {
        private final String user;

        UserRequest(String user) {
            this.user = user;
        }

        @Override
        public String ip() {
            return user;
        }

        @Override
        public int cohort() {
            return user == null ? 0 : user.hashCode();
        }

        @Override
        public String route() {
            return null;
        }

        @Override
        public String header(String name) {
            return null;
        }

        @Override
        protected void announce(Set<String> features) {}
    }
}
