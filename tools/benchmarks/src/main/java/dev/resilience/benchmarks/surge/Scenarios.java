package dev.resilience.benchmarks.surge;

import static dev.resilience.benchmarks.surge.Check.atLeast;
import static dev.resilience.benchmarks.surge.Check.atMost;
import static dev.resilience.benchmarks.surge.Check.cost;
import static dev.resilience.benchmarks.surge.Check.note;
import static dev.resilience.load.Outcome.DEGRADED;
import static dev.resilience.load.Outcome.LATE;
import static dev.resilience.load.Outcome.REFUSED;
import static dev.resilience.load.Outcome.SERVED;

import dev.resilience.benchmarks.surge.server.Backend;
import dev.resilience.benchmarks.surge.server.Backend.Trouble;
import dev.resilience.load.Flow;
import dev.resilience.load.Results;
import dev.resilience.load.Schedule;
import dev.resilience.load.Slice;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Events in the life of one service, and their targets. {@link Shapes} has the kinds of overload. Times are in seconds. */
final class Scenarios {
    /** When the calm ends. */
    static final int START = 8;

    static final int SURGE = 12;
    static final int AFTER = 6;

    private static final double END = Double.POSITIVE_INFINITY;
    static final double CAPACITY = Backend.CONNECTIONS / Backend.QUERY_SECONDS;
    // Requests a second, by priority.
    static final List<Integer> CALM = List.of(60, 40, 40, 40);
    static final List<Integer> PEAK = List.of(150, 100, 1_250, 1_500);

    private Scenarios() {}

    static Map<String, Scenario> byName() {
        Map<String, Scenario> all = new LinkedHashMap<>();
        all.put("held", surge(START, 120, 99.9, 99, 2));
        all.put("calm", calm());
        all.put("trickle", trickle());
        all.put("pause", pause());
        all.put("slower", slower());
        all.put("drop", drop());
        all.put("restart", restart());
        all.put("p0-alone", p0Alone());
        all.put("page", page());
        all.put("hang", partner(Trouble.PARTNER_HANGS));
        all.put("timeouts", partner(Trouble.PARTNER_TIMES_OUT));
        all.put("cpu", keepsP0().with("--work=CPU"));
        all.put("virtual", keepsP0().with("--spring.threads.virtual.enabled=true"));
        all.put("webflux", keepsP0().with("--spring.main.web-application-type=reactive"));
        all.put("polls", polls());
        return all;
    }

    /** The four priorities: calm, at their peak, and calm again. */
    static List<Flow> priorities(int before, int peak, int after, Flow... others) {
        Stream<Flow> four = IntStream.range(0, 4)
                .mapToObj(p -> Flow.get(
                        "/p" + p,
                        "P" + p,
                        Schedule.of(CALM.get(p), before).then(PEAK.get(p), peak).then(CALM.get(p), after)));
        return Stream.concat(four, Stream.of(others)).toList();
    }

    private static Scenario.Event trouble(Trouble trouble) {
        return Scenario.Event.input(trouble.name());
    }

    private static double shed(Slice slice) {
        return slice.count() == 0 ? Double.NaN : slice.count(REFUSED, DEGRADED);
    }

    static double p99(Slice slice) {
        return slice.millis(99, SERVED, DEGRADED, LATE);
    }

    static Scenario surge(int start, int seconds, double p0Target, double p1Target, double p99Target) {
        return new Scenario(priorities(start, seconds, AFTER), results -> {
            Slice calm = results.between(2, start - 0.5);
            Slice surge = results.between(start, start + seconds);
            Slice after = results.between(start + seconds + 3, END);
            double work = surge.count(SERVED, LATE);
            return List.of(
                    atLeast("P0 answered in time, %", surge.of("P0").answered(), p0Target),
                    atLeast("P1 answered in time, %", surge.of("P1").answered(), p1Target),
                    atMost("P3's share of the work, %", 100 * surge.of("P3").count(SERVED, LATE) / work, 1),
                    cost("P0's p99 when calm, ms", p99(calm.of("P0"))),
                    cost("P0's p99 in the surge, ms", p99(surge.of("P0"))),
                    atMost("  as a multiple of calm", p99(surge.of("P0")) / p99(calm.of("P0")), p99Target),
                    atLeast("pool busy with replies in time, %", 100 * surge.count(SERVED) / (CAPACITY * seconds), 95),
                    atMost("shed when calm, %", calm.percent(REFUSED), 0),
                    atMost("shed from 3 s after the surge, %", after.percent(REFUSED), 0),
                    note("answered from 3 s after the surge, %", after.answered()));
        });
    }

    private static Scenario keepsP0() {
        return new Scenario(priorities(START, 10, 0), results -> {
            Slice surge = results.between(START, END);
            return List.of(
                    atLeast("P0 answered in time, %", surge.of("P0").answered(), 99),
                    note("P1 answered in time, %", surge.of("P1").answered()),
                    cost("P0's p99, ms", p99(surge.of("P0"))));
        });
    }

    private static List<Check> nothingShed(Results results) {
        return List.of(
                atMost("requests shed", shed(results.all()), 0),
                note("answered in time, %", results.all().answered()));
    }

    private static Scenario calm() {
        List<Flow> flows = priorities(
                20,
                0,
                0,
                Flow.get("/1ms", "P3", Schedule.of(100, 20)),
                Flow.get("/200ms", "P2", Schedule.of(20, 20)),
                Flow.get("/2s", "P3", Schedule.of(5, 20)).withTimeout(4));
        return new Scenario(flows, Scenarios::nothingShed).fromCold();
    }

    private static Scenario trickle() {
        List<Flow> flows = Stream.of("/p0", "/p3", "/1ms", "/200ms", "/2s")
                .map(path -> Flow.get(path, "", Schedule.of(0.5, 15)).withTimeout(4))
                .toList();
        return new Scenario(flows, Scenarios::nothingShed).fromCold();
    }

    private static Scenario pause() {
        return new Scenario(
                        priorities(START + 4, 0, 0),
                        results -> List.of(
                                atMost("P0 and P1 shed", shed(results.all().of("P0", "P1")), 0),
                                atMost("shed from 1 s after the pause", shed(results.between(START + 1.3, END)), 0),
                                cost("P2 and P3 shed", shed(results.all().of("P2", "P3"))),
                                atLeast(
                                        "longest wait, which shows the pause, ms",
                                        results.between(START, END).millis(100, SERVED),
                                        250)))
                .at(
                        START,
                        server -> new ProcessBuilder(
                                        "sh", "-c", "kill -STOP $0; sleep 0.3; kill -CONT $0", "" + server.pid())
                                .start());
    }

    private static Scenario slower() {
        return new Scenario(
                        priorities(START + 14, 0, 0),
                        results -> List.of(
                                atMost("P0 refused", shed(results.all().of("P0")), 0),
                                atMost("shed from 10 s after the change", shed(results.between(START + 10, END)), 0),
                                cost("shed until then", shed(results.between(0, START + 10)))))
                .with("--work=REMOTE")
                .at(START, trouble(Trouble.FIVE_TIMES_SLOWER));
    }

    private static List<Check> p0Within5Seconds(Results results, int change) {
        return List.of(
                atLeast(
                        "P0 answered from 5 s on, %",
                        results.between(change + 5, END).of("P0").answered(), 99),
                note(
                        "P0 answered in the first 5 s, %",
                        results.between(change, change + 5).of("P0").answered()));
    }

    private static Scenario drop() {
        return new Scenario(priorities(START, 14, 0), results -> p0Within5Seconds(results, START + 4))
                .at(START + 4, trouble(Trouble.FIFTY_PERCENT_SLOWER));
    }

    private static Scenario restart() {
        return new Scenario(priorities(0, 15, 0), results -> p0Within5Seconds(results, 0)).fromCold();
    }

    private static Scenario p0Alone() {
        Flow flow = Flow.get("/p0", "P0", Schedule.of(180, START).then(3 * CAPACITY, 15));
        return new Scenario(List.of(flow), results -> {
            Slice surge = results.between(START, END);
            Slice settled = results.between(START + 5, END);
            return List.of(
                    atLeast("replies in time, % of capacity", 100 * surge.count(SERVED) / (CAPACITY * 15), 90),
                    atMost("neither answered nor refused in time, %", 100 - surge.percent(SERVED, REFUSED), 1),
                    cost("  from 5 s on, %", 100 - settled.percent(SERVED, REFUSED)),
                    cost("median wait for a refusal, ms", surge.millis(50, REFUSED)),
                    cost("p99 of that wait from 5 s on, ms", settled.millis(99, REFUSED)));
        });
    }

    private static Scenario page() {
        double pages = CAPACITY / 3;
        Flow flow = Flow.get("/page", "P0", Schedule.of(0.6 * pages, START).then(2 * pages, 12));
        return new Scenario(List.of(flow), results -> {
            Slice surge = results.between(START, END);
            return List.of(
                    atLeast("pages answered in time, %", surge.answered(), 99.9),
                    cost("pages with a part degraded, %", surge.percent(DEGRADED)),
                    cost("p99, ms", p99(surge)));
        });
    }

    private static Scenario partner(Trouble trouble) {
        List<Flow> flows = priorities(START + 12, 0, 0, Flow.get("/partner", "P2", Schedule.of(100, START + 12)));
        return new Scenario(flows, results -> {
                    Slice troubled = results.between(START, END);
                    return List.of(
                            atLeast("P0 answered in time, %", troubled.of("P0").answered(), 99.9),
                            atLeast("P3 answered in time, %", troubled.of("P3").answered(), 95),
                            note(
                                    "the broken feature answered by its fallback, %",
                                    troubled.of("/partner").percent(DEGRADED)));
                })
                .at(START, trouble(trouble));
    }

    private static Scenario polls() {
        int calm = 14;
        List<Flow> flows = priorities(
                calm,
                8,
                0,
                Flow.get("/poll", "open", Schedule.of(40, calm + 8)).withTimeout(7),
                Flow.get("/stream", "open", Schedule.of(10, calm + 8)).withTimeout(7),
                Flow.get("/actuator/health", "probe", Schedule.of(10, calm + 8)));
        return new Scenario(flows, results -> {
            Slice surge = results.between(calm, END);
            return List.of(
                    atMost("shed when calm", shed(results.between(0, calm - 0.5)), 0),
                    atLeast("P0 answered in the surge, %", surge.of("P0").answered(), 99.9),
                    atLeast("P1 answered in the surge, %", surge.of("P1").answered(), 99),
                    atLeast(
                            "health probes answered, %",
                            results.all().of("probe").answered(), 100));
        });
    }
}
