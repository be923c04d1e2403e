package dev.resilience.internal.redis;

import static dev.resilience.internal.redis.Instance.admitted;
import static dev.resilience.internal.redis.RedisServer.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.Limiter;
import dev.resilience.testing.FaultyRelay;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Health, meters, the log and replies agree with what calls meet, when Redis answers and yet does not do the work. */
@ExtendWith(OutputCaptureExtension.class)
class ErrorRepliesTest {
    private static final String STORE = "resilience.store.type=redis";
    private static final String LEVEL = "degradation.level";
    private static final String CHANGES = "shop:resilience:v1:changes";

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            acl setuser default -@hash           ; acl setuser default +@all          ; can't run|ACL|NOPERM
            config set maxmemory 1               ; config set maxmemory 0             ; OOM
            config set min-replicas-to-write 1   ; config set min-replicas-to-write 0 ; NOREPLICAS
            replicaof 127.0.0.1 MASTER           ; replicaof no one                   ; READONLY
            """)
    void aRedisThatRefusesDecisionsIsOneOutageUntilItTakesThemAgain(
            String fault, String cure, String cause, CapturedOutput log) {
        try (RedisServer master = new RedisServer();
                RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting(), STORE)) {
            Limiter limiter = one.limit("it", "rate=3/d on-outage=allow");
            one.awaitHealth("sharing");

            assertThat(redis.cli(fault.replace("MASTER", "" + master.port).split(" ", -1)))
                    .isEqualTo("OK");
            assertThat(admitted(9, "a", limiter)).isEqualTo(9);
            assertThat(one.health()).startsWith("outage").containsPattern(cause);
            eventually(() -> log.toString().contains("Redis cannot be used (")
                    && one.session().outage() != null);
            assertThatThrownBy(() -> one.resilience().change(LEVEL, "P2"))
                    .hasMessageStartingWith("The change is refused")
                    .hasMessageFindingMatch(cause);
            assertThat(admitted(500, "a", limiter)).isEqualTo(500);
            one.awaitHealth("outage: .*(" + cause + ").*");
            assertThat(one.session().interruptions()).isOne();

            redis.cli(cure.split(" ", -1));
            one.awaitHealth("sharing");
            assertThat(admitted(9, "b", limiter)).isEqualTo(3);
            assertThat(one.setting(LEVEL)).isEqualTo("none");
            eventually(() -> log.toString().contains("sharing has resumed"));
            assertThat(log).containsOnlyOnce("shared limits follow on-outage");
        }
    }

    @Test
    void anAclWithoutHashesIsAnOutageBeforeTheFirstCall(CapturedOutput log) {
        try (RedisServer redis = new RedisServer("user default on nopass ~* +@all -@hash");
                Instance one = new Instance(redis.setting())) {
            one.limit("it", "rate=3/d");
            assertThat(one.health()).startsWith("outage: ");
            assertThat(log).containsOnlyOnce("Redis cannot be used");
        }
    }

    @Test
    void anAclWithoutTheKeysOfLimitsIsAnOutageThatLasts() {
        try (RedisServer redis = new RedisServer("user default on nopass ~*:instances* +@all");
                Instance one = new Instance(redis.setting())) {
            one.limit("it", "rate=3/d").tryAcquire("a", 1);
            one.awaitHealth("outage: NOPERM.*");
            eventually(() -> redis.cli("info", "errorstats").matches("(?s).*NOPERM:count=([5-9]|\\d\\d).*"));
            assertThat(one.health()).startsWith("outage: NOPERM");
            assertThat(one.session().interruptions()).isOne();
        }
    }

    @Test
    void aRedisThatIsLoadingItsSnapshotIsAnOutage() {
        try (RedisServer redis = new RedisServer("key-load-delay 2000", "loading-process-events-interval-bytes 1024");
                Instance one = new Instance(redis.setting())) {
            Limiter limiter = one.limit("it", "rate=3/d on-outage=deny");
            redis.cli("eval", "for i = 1, 20000 do redis.call('SET', i, redis.sha1hex(i)) end", "0");
            redis.cli("save");
            redis.kill();
            redis.start();
            one.awaitHealth("outage: LOADING.*");
            assertThat(admitted(9, "a", limiter)).isZero();
            redis.cli("config", "set", "key-load-delay", "0");
            one.awaitHealth("sharing");
            assertThat(admitted(9, "a", limiter)).isEqualTo(3);
        }
    }

    @Test
    void scriptsThatRedisHasForgottenAreSentAgainWithNoOutage() {
        try (RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting(), STORE)) {
            Limiter limiter = one.limit("it", "rate=3/d on-outage=allow");
            assertThat(admitted(1, "a", limiter)).isOne();
            redis.cli("script", "flush");
            assertThat(admitted(9, "a", limiter)).isEqualTo(2);
            one.resilience().change(LEVEL, "P2");
            assertThat(one.health()).isEqualTo("sharing");
            assertThat(one.session().interruptions() + one.session().errors()).isZero();
        }
    }

    @Test
    void foreignValuesUnderSomeKeysAreReportedWhileTheOtherKeysStayShared(CapturedOutput log) {
        try (RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting())) {
            Limiter limiter = one.limit("it", "rate=3/d on-outage=allow");
            redis.cli("set", "shop:resilience:v1:limit:it::text", "theirs");
            redis.cli("hset", "shop:resilience:v1:limit:it::hash", "shape", "round");

            assertThat(admitted(9, "text", limiter)).isEqualTo(9);
            one.awaitHealth("outage for some calls: .*WRONGTYPE.*");
            eventually(() -> log.toString().contains("the key shop:resilience:v1:limit:it::text"));
            assertThat(admitted(9, "hash", limiter)).isEqualTo(9);
            assertThat(admitted(9, "other", limiter)).isEqualTo(3);
            assertThat(one.meters
                            .get("resilience.redis.errors")
                            .functionCounter()
                            .count())
                    .isEqualTo(18);
            assertThat(one.session().interruptions()).isZero();

            one.awaitHealth("sharing");
            assertThat(log).containsOnlyOnce("Redis fails for some calls");
            assertThat(redis.keys("*probe*")).isEmpty();
        }
    }

    @Test
    void aProxyThatDropsOnlyDecisionsIsReportedThoughEachProbePasses(CapturedOutput log) throws IOException {
        try (RedisServer redis = new RedisServer();
                FaultyRelay relay = new FaultyRelay(redis.port);
                Instance one = new Instance("spring.data.redis.url=redis://127.0.0.1:" + relay.port())) {
            Limiter limiter = one.limit("it", "rate=3/d on-outage=allow");
            String script = LuaScript.named("limit").sha();
            relay.dropRequests(packet -> packet.contains(script));
            eventually(() -> limiter.tryAcquire("a", 1) && log.toString().contains("Redis fails for some calls"));
            one.awaitHealth("outage.*");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            set KEY theirs                       ; WRONGTYPE
            hset KEY document {a:1} digest other ; "format" is missing
            """)
    void changesThatCannotBeReadAreReportedWhileLimitsStayShared(String fault, String cause, CapturedOutput log) {
        try (RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting(), STORE)) {
            one.resilience().change(LEVEL, "P2");
            redis.cli(fault.replace("KEY", CHANGES).split(" ", -1));
            one.awaitHealth("outage for changes: .*" + cause + ".*");
            assertThat(admitted(9, "a", one.limit("it", "rate=3/d on-outage=allow")))
                    .isEqualTo(3);
            assertThat(one.setting(LEVEL)).isEqualTo("P2");

            redis.cli("del", CHANGES);
            one.awaitHealth("sharing");
            assertThat(redis.cli("hget", CHANGES, "document")).contains("P2");
            assertThat(log).containsOnlyOnce("The store of changes failed");
        }
    }

    @Test
    void anInstanceThatStartsOnAFullRedisStillLoadsTheChanges() {
        try (RedisServer redis = new RedisServer();
                Instance one = new Instance(redis.setting(), STORE)) {
            one.resilience().change(LEVEL, "P2");
            redis.cli("config", "set", "maxmemory", "1");
            try (Instance later = new Instance(redis.setting(), STORE)) {
                assertThat(later.setting(LEVEL)).isEqualTo("P2");
                assertThat(later.health()).startsWith("outage: ").contains("OOM");
            }
        }
    }
}
