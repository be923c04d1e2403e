package dev.resilience.benchmarks.surge;

import static dev.resilience.benchmarks.surge.Check.atLeast;
import static dev.resilience.benchmarks.surge.Check.cost;
import static dev.resilience.benchmarks.surge.Check.note;
import static dev.resilience.benchmarks.surge.Scenarios.CALM;
import static dev.resilience.benchmarks.surge.Scenarios.CAPACITY;
import static dev.resilience.benchmarks.surge.Scenarios.PEAK;
import static dev.resilience.benchmarks.surge.Scenarios.p99;
import static dev.resilience.benchmarks.surge.Scenarios.priorities;
import static dev.resilience.benchmarks.surge.server.SurgeServer.USER_HEADER;
import static dev.resilience.load.Outcome.LATE;
import static dev.resilience.load.Outcome.REFUSED;
import static dev.resilience.load.Outcome.SERVED;

import dev.resilience.benchmarks.surge.server.Backend;
import dev.resilience.benchmarks.surge.server.Job;
import dev.resilience.benchmarks.surge.server.SurgeServer;
import dev.resilience.load.Flow;
import dev.resilience.load.Request;
import dev.resilience.load.Results;
import dev.resilience.load.Schedule;
import dev.resilience.load.Slice;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The shapes of load, and their targets. Unless a shape says otherwise, the server is Tomcat with a HikariCP pool of 10,
 * queries take 15 to 40 ms, and clients are anonymous and hang up after 1 s. Rates are requests a second.
 *
 * @param start the seconds of calm that come first
 * @param seconds how long the load lasts. It is counted from its first moment
 */
record Shapes(int start, int seconds) {
    static final Shapes FULL = new Shapes(Scenarios.START, Scenarios.SURGE);
    static final Shapes SMOKE = new Shapes(3, 2);

    static final String SURGE = "surge";
    static final String JOB = "job";
    static final String JETTY = "jetty";

    Map<String, Scenario> byName() {
        Map<String, Scenario> all = new LinkedHashMap<>();
        all.put(SURGE, Scenarios.surge(start, seconds, 99.99, 99.5, 1.5));
        all.put("semaphore", semaphore());
        all.put(
                "cpu-bound",
                keepsP0AndP1(surgeTo(List.of(80, 40, 1_000, 1_000))).with("--work=CPU"));
        all.put("small", small());
        all.put("no-database", noDatabase());
        all.put("second-resource", secondResource());
        all.put("unmarked", unmarked());
        all.put("heavy-user", heavyUser());
        all.put("purchases", purchases());
        all.put("hot-row", hotRow());
        all.put("bursts", bursts());
        all.put(JOB, job());

        Scenario surge = keepsP0AndP1(surgeTo(PEAK));
        // Calls of 150 to 400 ms to a service that never queues, so that Tomcat's 200 threads serve 630 a second.
        all.put("threads", surge.with("--work=REMOTE", "--query-scale=10"));
        all.put("large-pool", surge.with("--work=BUSY_DATABASE", "--connections=100"));
        all.put("ramp", ramp());
        all.put("retries", retries());
        all.put("second-pool", secondResource().with("--report-pool=true"));
        all.put("druid", surge.with("--druid=true"));
        all.put(JETTY, surge);
        all.put("r2dbc", surge.with("--r2dbc=true", "--spring.main.web-application-type=reactive"));
        return all;
    }

    private Scenario semaphore() {
        return shape(
                        surgeTo(PEAK),
                        load -> List.of(
                                answered(load, "P0", 99.9),
                                answered(load, "P1", 99),
                                atLeast(
                                        "bottleneck busy with replies in time, %",
                                        100 * load.count(SERVED) / (CAPACITY * seconds), 95)))
                .with("--work=SEMAPHORE");
    }

    /** It has a fifteenth of the usual capacity, and so of the usual calm. */
    private Scenario small() {
        List<Integer> peak = List.of(8, 6, 80, 100);
        return shape(
                        byPriority(p -> Schedule.of(CALM.get(p) / 15.0, start).then(peak.get(p), seconds)),
                        load -> List.of(answered(load, "P0", 99), answered(load, "P1", 95)))
                .with("--connections=2", "--query-scale=3");
    }

    private Scenario noDatabase() {
        Schedule steady = Schedule.of(50, start + seconds);
        return shape(
                priorities(
                        start,
                        seconds,
                        0,
                        Flow.get("/no-database/p2", "", steady),
                        Flow.get("/no-database/p3", "", steady)),
                load -> List.of(
                        answered(load, "/no-database/p2", 99),
                        answered(load, "/no-database/p3", 99),
                        noted(load, "P0"),
                        noted(load, "P1")));
    }

    /** The second resource serves 63 a second. */
    private Scenario secondResource() {
        return shape(
                calmAnd(Flow.get("/report", "", Schedule.of(10, start).then(1_500, seconds))),
                load -> List.of(
                        answered(load, "P2", 99),
                        answered(load, "P3", 99),
                        noted(load, "P0"),
                        served(load, "/report")));
    }

    private Scenario unmarked() {
        return shape(
                calmAnd(Flow.get("/unmarked", "", Schedule.of(10, start).then(1_500, seconds))),
                load -> List.of(answered(load, "P0", 99.9), noted(load, "P1"), served(load, "/unmarked")));
    }

    /** The calm traffic comes from a thousand other users. */
    private Scenario heavyUser() {
        List<Flow> flows = new ArrayList<>();
        calmAnd()
                .forEach(flow ->
                        flows.add(flow.withHeader(USER_HEADER, visit -> flow.group() + "-user-" + visit % 250)));
        flows.add(Flow.get("/p2", "", Schedule.of(0, start).then(2_000, seconds))
                .named("heavy user")
                .withHeader(USER_HEADER, visit -> "heavy"));
        return shape(
                flows,
                load -> List.of(
                        atLeast(
                                "other users' P2 answered in time, %",
                                load.of("P2").answered(), 99),
                        noted(load, "P0"),
                        served(load, "heavy user")));
    }

    /**
     * Each purchase has its own user, who waits 1 s for each step. Queries average 30 ms here, so that 83 purchases fit
     * in a second. The load outlasts the count, or else the last purchases would end with the pool to themselves.
     */
    private Scenario purchases() {
        Flow.Step[] steps = Stream.of("/cart", "/address", "/order", "/payment")
                .map(Request::get)
                .<Flow.Step>map(request -> (visit, lastBody) -> request)
                .toArray(Flow.Step[]::new);
        Flow flow = Flow.of("purchase", "P0", Schedule.of(45, start).then(250, seconds + 3), steps)
                .withThinkTime(0.2)
                .withHeader(USER_HEADER, visit -> "buyer-" + visit);
        return shape(
                        List.of(flow),
                        load -> List.of(
                                atLeast("purchases finished a second", (double) load.count(SERVED) / seconds, 75),
                                cost("purchases that hung up, %", load.percent(LATE))))
                .with("--query-mean-seconds=0.030");
    }

    /** Two other features share the calm traffic of P0. */
    private Scenario hotRow() {
        double rowCapacity = 1 / Backend.QUERY_SECONDS;
        Schedule half = Schedule.of(CALM.get(0) / 2.0, start + seconds);
        List<Flow> flows = new ArrayList<>(calmAnd(
                Flow.get("/cart", "P0", half),
                Flow.get("/hot-item", "", Schedule.of(rowCapacity / 4, start).then(4 * rowCapacity, seconds))));
        flows.set(0, Flow.get("/p0", "P0", half));
        return shape(
                flows,
                load -> List.of(
                        atLeast(
                                "other P0 features answered in time, %",
                                load.of("P0").answered(), 99),
                        noted(load, "P1"),
                        served(load, "/hot-item")));
    }

    /** Every 2 s, 60 more calls of P2 and 60 of P3 come within 50 ms. */
    private Scenario bursts() {
        Schedule bursts = Schedule.of(0, start);
        for (int second = 0; second < seconds; second += 2) {
            bursts = bursts.thenBurst(60, 0.05).then(0, 1.95);
        }
        return shape(
                calmAnd(
                        Flow.get("/p2", "P2", bursts).named("/p2 burst"),
                        Flow.get("/p3", "P3", bursts).named("/p3 burst")),
                load -> List.of(answered(load, "P2", 99.9), answered(load, "P3", 99.9), noted(load, "P0")));
    }

    /** Beside calm traffic, the job needs at least 11 s. */
    private Scenario job() {
        return new Scenario(
                        calmAnd(),
                        (results, job) -> List.of(
                                atLeast("items really done", Double.parseDouble(job.getProperty("done")), Job.ITEMS),
                                answered(counted(results), "P0", 99.9),
                                noted(counted(results), "P3"),
                                cost("the job's length, s", Double.parseDouble(job.getProperty("seconds")))))
                .at(start, Scenario.Event.input(SurgeServer.START_JOB));
    }

    /** From calm to the surge in twice the usual time, by the same factor each second. */
    private Scenario ramp() {
        int steps = 2 * seconds;
        List<Flow> flows = byPriority(p -> {
            Schedule schedule = Schedule.of(CALM.get(p), start);
            for (double step = 1; step <= steps; step++) {
                schedule = schedule.then(CALM.get(p) * Math.pow((double) PEAK.get(p) / CALM.get(p), step / steps), 1);
            }
            return schedule;
        });
        return new Shapes(start, steps).keepsP0AndP1(flows);
    }

    /** Each refusal is tried twice more, 100 ms later. With those attempts, the load is about that of the surge. */
    private Scenario retries() {
        return keepsP0AndP1(surgeTo(List.of(150, 100, 450, 550)).stream()
                .map(flow -> flow.withRetries(2, 0.1))
                .toList());
    }

    private Scenario keepsP0AndP1(List<Flow> flows) {
        return shape(
                flows,
                load -> List.of(
                        answered(load, "P0", 99.9),
                        answered(load, "P1", 99),
                        cost("P0's p99, ms", p99(load.of("P0")))));
    }

    /** It also shows what a guard's set-up costs before the load comes. */
    private Scenario shape(List<Flow> flows, Function<Slice, List<Check>> checks) {
        return new Scenario(
                flows,
                results -> Stream.concat(
                                checks.apply(counted(results)).stream(),
                                Stream.of(cost(
                                        "shed when calm, %",
                                        results.between(0, start - 1).percent(REFUSED))))
                        .toList());
    }

    private Slice counted(Results results) {
        return results.between(start, start + seconds);
    }

    private List<Flow> calmAnd(Flow... others) {
        return priorities(start + seconds, 0, 0, others);
    }

    private List<Flow> surgeTo(List<Integer> peak) {
        return byPriority(p -> Schedule.of(CALM.get(p), start).then(peak.get(p), seconds));
    }

    private static List<Flow> byPriority(IntFunction<Schedule> schedule) {
        return IntStream.range(0, 4)
                .mapToObj(p -> Flow.get("/p" + p, "P" + p, schedule.apply(p)))
                .toList();
    }

    private static Check answered(Slice load, String flows, double target) {
        return atLeast(flows + " answered in time, %", load.of(flows).answered(), target);
    }

    private static Check noted(Slice load, String flows) {
        return note(flows + " answered in time, %", load.of(flows).answered());
    }

    private Check served(Slice load, String flows) {
        return note(flows + " served a second", (double) load.of(flows).count(SERVED) / seconds);
    }
}
