package dev.resilience.internal.httpclient;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;

class PeerThrottleTest {
    private static final String ITEM = "http://stock:8080/v1/items/7";

    private final ManualTime time = new ManualTime();
    private String user = "ann";
    private final Engine engine = Engine.create(time, new Host() {
        @Override
        public String user() {
            return user;
        }
    });
    private final PeerThrottle throttle = new PeerThrottle(engine, new Random(1)::nextDouble);
    private int sent;

    @AfterEach
    void close() {
        engine.close();
    }

    private Call call(Priority priority) {
        Call call = engine.plan(List.of(), List.of()).newCall(null);
        if (priority != null) {
            call.setPriority(priority);
        }
        return call;
    }

    private static HttpHeaders shedAt(String priority) {
        HttpHeaders headers = new HttpHeaders();
        if (priority != null) {
            headers.set("Resilience-Shed", priority);
        }
        headers.set("Retry-After", "2");
        return headers;
    }

    /** Returns whether the request reached the peer, which then gave this reply. */
    private boolean send(Call call, HttpMethod method, String url, int status, String shed) {
        URI uri = URI.create(url);
        PeerThrottle.Attempt attempt = throttle.begin(call, method, uri);
        if (attempt != null && attempt.refusal() != null) {
            return false;
        }
        if (attempt != null) {
            throttle.noteReply(attempt, method, uri, status, shedAt(shed));
        }
        sent++;
        return true;
    }

    private boolean shed(String url) {
        return send(call(Priority.P2), HttpMethod.GET, url, 429, "P2");
    }

    private boolean served(String url) {
        return send(call(Priority.P2), HttpMethod.GET, url, 200, null);
    }

    /** Runs a step each millisecond, and returns how many requests reached the peer. */
    private int during(int millis, IntConsumer step) {
        int before = sent;
        for (int i = 0; i < millis; i++) {
            step.accept(i);
            time.advance(Duration.ofMillis(1));
        }
        return sent - before;
    }

    private void flood() {
        assertThat(during(2000, i -> shed(ITEM))).isLessThan(100);
    }

    private double counted(String outcome) {
        SimpleMeterRegistry meters = new SimpleMeterRegistry();
        throttle.bindTo(meters);
        return meters.get("resilience.shedding.throttled")
                .tag("outcome", outcome)
                .functionCounter()
                .count();
    }

    @Test
    void aPeerThatShedsEverythingGetsOnlyProbes() {
        flood();
        assertThat(during(10_000, i -> shed(ITEM))).isBetween(50, 200);
        assertThat(counted("refused")).isEqualTo(12_000 - sent);
    }

    @Test
    void aPeerWithSomeRoomIsKeptBusyAndGetsAboutTwiceWhatItServes() {
        int[] room = {0};
        int[] done = {0};
        IntConsumer hundredASecond = i -> {
            room[0] = Math.min(5, room[0] + (i % 10 == 0 ? 1 : 0));
            if (room[0] == 0) {
                shed(ITEM);
            } else if (served(ITEM)) {
                room[0]--;
                done[0]++;
            }
        };
        during(2000, hundredASecond);
        done[0] = 0;
        assertThat(during(10_000, hundredASecond)).isBetween(1700, 2400);
        assertThat(done[0]).isGreaterThan(980);
    }

    @Test
    void nothingIsRefusedWhileThePeerServesMostRequests() {
        assertThat(during(5000, i -> send(call(Priority.P2), HttpMethod.GET, ITEM, i % 3 == 0 ? 429 : 200, "P2")))
                .isEqualTo(5000);
    }

    @Test
    void requestsThatAwaitTheirRepliesAreNotTakenForShed() {
        shed(ITEM);
        shed(ITEM);
        during(
                900,
                i -> assertThat(throttle.begin(call(Priority.P2), HttpMethod.GET, URI.create(ITEM))
                                .refusal())
                        .isNull());
    }

    @Test
    void allIsSentASecondAfterThePeerRecoversAndAStrayShedReplyChangesNothing() {
        flood();
        during(1000, i -> served(ITEM));
        assertThat(during(10, i -> served(ITEM))).isEqualTo(10);
        shed(ITEM);
        assertThat(during(1000, i -> served(ITEM))).isEqualTo(1000);
    }

    @ParameterizedTest
    @CsvSource({
        "P1, GET, http://stock:8080/v1/items/7",
        "P0, GET, http://stock:8080/v1/items/7",
        ", GET, http://stock:8080/v1/items/7",
        "P2, PUT, http://stock:8080/v1/items/7",
        "P2, GET, http://stock:8080/v2/items/7",
        "P2, GET, http://stock:8080/v1/items/7/price",
        "P2, GET, http://stock:8080/v1/items/count",
        "P2, GET, http://stock:8081/v1/items/7",
        "P2, GET, http://prices:8080/v1/items/7"
    })
    void otherPrioritiesRoutesAndPeersAreUntouched(Priority priority, String method, String url) {
        flood();
        assertThat(during(100, i -> send(call(priority), HttpMethod.valueOf(method), url, 200, null)))
                .isEqualTo(100);
    }

    @ParameterizedTest
    @ValueSource(strings = {"%d", "%d/price", "7?page=%d", "SKU-%04d", "123e4567-e89b-12d3-a456-%012x"})
    void identifiersAndQueriesDoNotSplitARoute(String pattern) {
        assertThat(during(
                        2000,
                        i -> shed("http://stock/items/"
                                + pattern.replace("%", "%1$").formatted(i))))
                .isLessThan(100);
        assertThat(throttle.routeCount()).isOne();
    }

    @ParameterizedTest
    @CsvSource({"P0, 429, P3", ", 429, P3", "P2, 429, P0", "P2, 429,", "P2, 503,", "P2, 429, P9", "P2, 200, P2"})
    void onlyShedRepliesBelowP0ToCallsBelowP0Count(Priority priority, int status, String shed) {
        assertThat(during(500, i -> send(call(priority), HttpMethod.GET, ITEM, status, shed)))
                .isEqualTo(500);
        assertThat(throttle.routeCount()).isZero();
    }

    @Test
    void oneCallersFloodDoesNotStopTheOthers() {
        int[] othersServed = {0};
        during(5000, i -> {
            user = "ann";
            shed(ITEM);
            if (i % 10 == 0) {
                user = "user" + i;
                othersServed[0] += served(ITEM) ? 1 : 0;
            }
        });
        assertThat(othersServed[0]).isGreaterThanOrEqualTo(498);
        assertThat(counted("refused")).isGreaterThan(4000);
    }

    @Test
    void aFloodFromManyCallersIsThrottledToo() {
        IntConsumer crowd = i -> {
            for (int n = 0; n < 3; n++) {
                user = "user" + (3 * i + n);
                shed(ITEM);
            }
        };
        during(2000, crowd);
        assertThat(during(2000, crowd)).isLessThan(1000);
    }

    @Test
    void workThatHasWrittenIsAlwaysSent() {
        flood();
        Call wrote = call(Priority.P2);
        wrote.recordWrites().markWritten();
        assertThat(during(100, i -> send(wrote, HttpMethod.GET, ITEM, 429, "P2")))
                .isEqualTo(100);
    }

    @Test
    void shadowOnlyCountsAndOffDoesNothing() {
        engine.resilience().change("shedding.mode", "off");
        assertThat(during(1000, i -> shed(ITEM))).isEqualTo(1000);
        assertThat(throttle.routeCount()).isZero();

        engine.resilience().change("shedding.mode", "shadow");
        assertThat(during(1000, i -> shed(ITEM))).isEqualTo(1000);
        assertThat(counted("shadowed")).isGreaterThan(900);
        assertThat(counted("refused")).isZero();
    }

    @Test
    void routesAreBoundedAndIdleOnesMakeRoom() {
        for (int i = 0; i < 2 * PeerThrottle.MAX_ROUTES; i++) {
            shed("http://host" + i + "/");
        }
        assertThat(throttle.routeCount()).isEqualTo(PeerThrottle.MAX_ROUTES);
        time.advance(Duration.ofSeconds(5));
        flood();
        assertThat(throttle.routeCount()).isOne();
    }
}
