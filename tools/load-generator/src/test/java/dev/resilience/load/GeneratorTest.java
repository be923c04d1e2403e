package dev.resilience.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GeneratorTest {
    private static final Schedule BRIEF = Schedule.of(100, 0.3);

    private final Set<Integer> clientPorts = ConcurrentHashMap.newKeySet();
    private final AtomicInteger requests = new AtomicInteger();
    private final Map<String, Integer> requestsByUser = new ConcurrentHashMap<>();
    private HttpServer server;

    @BeforeEach
    void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 500);
        server.createContext("/", this::answer);
        server.start();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    private void answer(HttpExchange exchange) throws IOException {
        requests.incrementAndGet();
        clientPorts.add(exchange.getRemoteAddress().getPort());
        String path = exchange.getRequestURI().getPath().substring(1);
        String user = exchange.getRequestHeaders().getFirst("X-User");
        int attempt = user == null ? 0 : requestsByUser.merge(user, 1, Integer::sum);
        if (path.equals("third-time") && attempt < 3) {
            path = "429";
        }
        if (path.equals("degraded")) {
            exchange.getResponseHeaders().add("Degraded", "comments, stock");
        }
        if (!path.equals("never")) {
            exchange.sendResponseHeaders(path.matches("\\d+") ? Integer.parseInt(path) : 200, 0);
            exchange.getResponseBody().write("429".getBytes(UTF_8));
            exchange.close();
        }
    }

    private Results run(int connections, Flow... flows) throws IOException {
        return new Generator(server.getAddress(), 1, connections).run(List.of(flows), (second, soFar) -> {});
    }

    private static Flow patient(String path) {
        return Flow.get(path, "", BRIEF).withTimeout(30);
    }

    @Test
    void eachReplyIsCountedByItsOutcome() throws IOException {
        Slice all = run(500, patient("/200"), patient("/429"), patient("/500"), patient("/degraded"))
                .all();

        assertThat(all.count()).isEqualTo(requests.get());
        assertThat(all.of("/200").percent(Outcome.SERVED)).isEqualTo(100);
        assertThat(all.of("/429").percent(Outcome.REFUSED)).isEqualTo(100);
        assertThat(all.of("/500").percent(Outcome.FAILED)).isEqualTo(100);
        assertThat(all.degraded())
                .containsOnlyKeys("comments", "stock")
                .containsEntry("stock", all.of("/degraded").count());
    }

    @Test
    void aVisitKeepsItsConnectionFromStepToStepAndEndsAtTheFirstRefusal() throws IOException {
        Flow.Step fine = (visit, last) -> Request.get("/200");
        Flow.Step fromBody = (visit, last) -> Request.get("/" + last);

        Slice all = run(500, Flow.of("buy", "", BRIEF, fine, fromBody, fine).withTimeout(30))
                .all();

        assertThat(all.percent(Outcome.REFUSED)).isEqualTo(100);
        assertThat(requests.get()).isEqualTo(2 * all.count());
        assertThat(clientPorts).hasSizeLessThanOrEqualTo(all.count());
    }

    @Test
    void everyStepOfAVisitCarriesItsUser() throws IOException {
        Flow.Step post = (visit, last) -> new Request("POST", "/200", "one\ntwo");
        Flow flow = Flow.of("buy", "", BRIEF, post, post).withHeader("X-User", visit -> "user-" + visit);

        Slice all = run(500, flow.withTimeout(30)).all();

        assertThat(all.percent(Outcome.SERVED)).isEqualTo(100);
        assertThat(requestsByUser).hasSize(all.count()).containsKey("user-0");
        assertThat(requestsByUser.values()).containsOnly(2);
    }

    @Test
    void thinkTimeDelaysTheNextStepAndDoesNotCountAgainstTheTimeout() throws IOException {
        Flow.Step fine = (visit, last) -> Request.get("/200");

        Slice all = run(
                        500,
                        Flow.of("buy", "", BRIEF, fine, fine).withTimeout(2).withThinkTime(2.1))
                .all();

        assertThat(all.percent(Outcome.SERVED)).isEqualTo(100);
        assertThat(all.millis(0, Outcome.SERVED)).isGreaterThanOrEqualTo(2100);
    }

    @Test
    void aStepAfterThinkTimeStillTimesOut() throws IOException {
        Flow flow =
                Flow.of("buy", "", BRIEF, (visit, last) -> Request.get("/200"), (visit, last) -> Request.get("/never"));

        Slice all = run(500, flow.withThinkTime(0.2)).all();

        assertThat(all.count(Outcome.LATE)).isEqualTo(BRIEF.arrivals(new SplittableRandom(1).split()).length);
        assertThat(all.millis(100, Outcome.LATE)).isGreaterThanOrEqualTo(1200);
    }

    @Test
    void aRefusalIsRetriedUntilItIsServed() throws IOException {
        Flow flow = patient("/third-time").withHeader("X-User", visit -> "user-" + visit);

        Slice all = run(500, flow.withRetries(5, 0.1)).all();

        assertThat(all.percent(Outcome.SERVED)).isEqualTo(100);
        assertThat(requestsByUser.values()).containsOnly(3);
        assertThat(all.millis(0, Outcome.SERVED)).isGreaterThanOrEqualTo(200);
    }

    @Test
    void retriesAreBoundedByTheirNumberAndByTheTimeoutAndLeaveFailuresAlone() throws IOException {
        Slice all = run(
                        500,
                        patient("/429").withRetries(2, 0),
                        patient("/503").withRetries(2, 30),
                        patient("/500").withRetries(2, 0))
                .all();

        assertThat(all.of("/429", "/503").percent(Outcome.REFUSED)).isEqualTo(100);
        assertThat(requests.get())
                .isEqualTo(3 * all.of("/429").count() + all.of("/503", "/500").count());
    }

    @Test
    void aBurstHasExactlyItsArrivalsWithinItsTime() {
        double[] times = Schedule.of(0, 2)
                .thenBurst(120, 0.05)
                .then(0, 1)
                .thenBurst(7, 0.05)
                .arrivals(new SplittableRandom(7));

        assertThat(times).hasSize(127).isSorted();
        assertThat(times[0]).isGreaterThanOrEqualTo(2);
        assertThat(times[119]).isLessThan(2.05);
        assertThat(times[120]).isGreaterThan(3);
    }

    @Test
    void burstsPausesAndRetriesAreBounded() {
        assertThatIllegalArgumentException().isThrownBy(() -> BRIEF.thenBurst(2_000_000, 1));
        assertThatIllegalArgumentException().isThrownBy(() -> BRIEF.thenBurst(1, 0));
        assertThatIllegalArgumentException().isThrownBy(() -> patient("/").withThinkTime(61));
        assertThatIllegalArgumentException().isThrownBy(() -> patient("/").withRetries(11, 0));
    }

    @Test
    void aServerThatNeverAnswersSlowsNoArrivalAndTheRunStillEnds() throws IOException {
        Slice all = run(500, Flow.get("/never", "", BRIEF)).all();

        assertThat(all.count(Outcome.LATE)).isEqualTo(BRIEF.arrivals(new SplittableRandom(1).split()).length);
        assertThat(all.millis(0, Outcome.LATE)).isGreaterThanOrEqualTo(1000);
    }

    @Test
    void runningOutOfConnectionsIsReportedAsTheGeneratorsFault() throws IOException {
        Results results = run(3, Flow.get("/never", "", BRIEF));

        assertThat(results.all().count(Outcome.UNSENT)).isPositive();
        assertThat(results.shortfall()).get().asString().contains("found no free connection");
    }

    @Test
    void aGeneratorThatFallsBehindSaysSoAndCountsTheDelayAsLatency() throws IOException {
        Flow.Step stalls = (visit, last) -> {
            for (long start = System.nanoTime(); visit == 0 && System.nanoTime() - start < 600_000_000; ) {
                Thread.onSpinWait();
            }
            return Request.get("/200");
        };

        Results results = run(500, Flow.of("slow", "", BRIEF, stalls).withTimeout(30));

        assertThat(results.all().millis(0, Outcome.SERVED)).isGreaterThan(300);
        assertThat(results.shortfall()).get().asString().contains("could not keep up");
    }

    @Test
    void onlyLoopbackIsATarget() {
        // Nothing is sent: the check is in the constructor.
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        new Generator(new InetSocketAddress(server.getAddress().getPort()), 1))
                .withMessageContaining("loopback");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Generator(InetSocketAddress.createUnresolved("shop.invalid", 80), 1));
    }

    @Test
    void arrivalsFollowTheSeedAndEachPhasesRate() {
        Schedule schedule = Schedule.of(100, 10).then(0, 5).then(2_000, 10);
        double[] times = schedule.arrivals(new SplittableRandom(7));
        Visits visits = new Visits(patient("/"), times);

        assertThat(times).isSorted().isEqualTo(schedule.arrivals(new SplittableRandom(7)));
        assertThat(visits.firstFrom(10)).isBetween(900, 1_100).isEqualTo(visits.firstFrom(15));
        assertThat(times.length).isBetween(20_500, 21_500);
    }

    @Test
    void aScheduleIsBounded() {
        assertThatIllegalArgumentException().isThrownBy(() -> Schedule.of(1, 601));
        assertThatIllegalArgumentException().isThrownBy(() -> Schedule.of(1e6, 2));
        assertThatIllegalArgumentException().isThrownBy(() -> Schedule.of(Double.NaN, 1));
    }

    @Test
    void aReplyMayComeAByteAtATime() throws IOException {
        for (String rest : List.of(
                "content-length: 5\r\n\r\na\r\nbc",
                "Transfer-Encoding: chunked\r\n\r\n3\r\na\r\n\r\n2\r\nbc\r\n0\r\n\r\n")) {
            byte[] bytes = ("HTTP/1.1 503 \r\nConnection: close\r\n" + rest).getBytes(UTF_8);
            Reply reply = new Reply();
            for (int i = 0; i < bytes.length; i++) {
                assertThat(reply.read(ByteBuffer.wrap(bytes, i, 1))).isEqualTo(i == bytes.length - 1);
            }
            assertThat(reply.body()).isEqualTo("a\r\nbc");
            assertThat(reply.closes).isTrue();
            assertThat(reply.outcome()).isEqualTo(Outcome.REFUSED);
        }
    }
}
