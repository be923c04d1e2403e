package dev.resilience.internal.redis;

import static dev.resilience.internal.redis.Instance.admitted;
import static dev.resilience.internal.redis.RedisServer.eventually;
import static dev.resilience.internal.redis.RedisServer.freePort;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Guard;
import dev.resilience.core.Limiter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The application's own connection settings are all that is needed. */
class TopologiesTest {
    /** With this name for the application, its changes and its count of instances are on different nodes. */
    private static RedisServer node() {
        return new RedisServer(
                "cluster-enabled yes", RedisServer.userOfTheManual().replace("~shop:", "~market:"));
    }

    @Test
    void aClusterHoldsExactLimitsAcrossSlotsAndThroughTheLossOfANode() {
        try (RedisServer a = node();
                RedisServer b = node();
                RedisServer c = node()) {
            List<RedisServer> nodes = List.of(a, b, c);
            a.cli("--cluster", "create", a.address(), b.address(), c.address(), "--cluster-yes");
            eventually(() ->
                    nodes.stream().allMatch(node -> node.cli("cluster", "info").contains("state:ok")));
            String[] settings = {
                "spring.data.redis.cluster.nodes=" + a.address(),
                "spring.application.name=market",
                "spring.data.redis.username=shop",
                "spring.data.redis.password=secret",
                "resilience.store.type=redis",
                "resilience.redis.budget=2s"
            };
            try (Instance one = new Instance(settings);
                    Instance two = new Instance(settings)) {
                Limiter[] users = {one.limit("user", "rate=4/d"), two.limit("user", "rate=4/d")};
                one.awaitSharing(2);
                two.awaitSharing(2);

                eventually(() -> one.fleet().path("instances").size() == 2);

                // Only the store uses this node, so only the store can notice that its connection has ended.
                one.resilience().change("degradation.level", "P3");
                RedisServer holder = nodes.stream()
                        .filter(node -> !node.keys("*:changes").isEmpty())
                        .findFirst()
                        .orElseThrow();
                assertThat(holder.keys("*:instances")).isEmpty();
                holder.cli("client", "kill", "user", "shop");
                eventually(
                        () -> one.session().interruptions() > 0 && two.session().interruptions() > 0);
                one.awaitSharing(2);
                two.awaitSharing(2);
                one.resilience().change("degradation.level", "P2");
                eventually(() -> two.setting("degradation.level").equals("P2"));

                for (int i = 0; i < 30; i++) {
                    assertThat(admitted(9, "{same}" + i + "}{", users)).isEqualTo(4);
                }
                assertThat(nodes).allMatch(node -> !node.keys("*:limit:*").isEmpty());

                var bursts = IntStream.range(0, 20)
                        .mapToObj(i -> MergedCallsTest.start(
                                (i % 2 == 0 ? one : two)
                                        .resilience()
                                        .guard("user")
                                        .key("burst" + i / 2),
                                20))
                        .toList();
                assertThat(bursts.stream().mapToInt(MergedCallsTest::sum).sum()).isEqualTo(10 * 4);

                one.limit("all", "rate=1/d per=ip").tryAcquire();
                Guard both = one.resilience().guard("user", "all");
                for (int i = 0; i < 10; i++) {
                    assertThat(both.key("u" + i).call(() -> "served", refusal -> "refused"))
                            .isEqualTo("refused");
                    assertThat(admitted(9, "u" + i, users[0])).isEqualTo(4);
                }

                c.pause();
                assertThat(IntStream.range(0, 30).filter(i -> users[0].tryAcquire("p" + i, 1)))
                        .hasSize(30);
                assertThat(one.session().outage()).isNotNull();
                c.kill();
                assertThat(IntStream.range(0, 30).filter(i -> users[1].tryAcquire("k" + i, 1)))
                        .hasSize(30);
                c.start();
                eventually(() -> nodes.stream()
                        .allMatch(node -> node.cli("cluster", "info").contains("state:ok")));
                one.awaitSharing(2);
                two.awaitSharing(2);
                for (int i = 0; i < 10; i++) {
                    assertThat(admitted(9, "after" + i, users[0])).isEqualTo(4);
                }
            }
        }
    }

    @Test
    void sharingFollowsSentinelFromAHungMasterToItsReplica() {
        try (RedisServer master = new RedisServer("repl-diskless-sync-delay 0");
                RedisServer replica = new RedisServer("replicaof 127.0.0.1 " + master.port)) {
            eventually(() -> master.cli("info", "replication").contains("state=online"));
            try (RedisServer sentinel = new RedisServer(
                            "sentinel monitor main 127.0.0.1 " + master.port + " 1",
                            "sentinel down-after-milliseconds main 3000");
                    Instance one = new Instance(
                            "spring.data.redis.sentinel.master=main",
                            "spring.data.redis.sentinel.nodes=" + sentinel.address(),
                            "resilience.redis.budget=1s")) {
                Limiter limiter = one.limit("it", "rate=5/d");
                one.awaitSharing(1);
                assertThat(admitted(3, "a", limiter)).isEqualTo(3);
                eventually(() -> !replica.keys("*:limit:*").isEmpty()
                        && sentinel.cli("sentinel", "replicas", "main").contains("master-link-status\nok"));
                master.pause();
                assertThat(limiter.tryAcquire("b", 1)).isTrue();
                one.awaitSharing(1);
                assertThat(admitted(9, "a", limiter)).isEqualTo(2);
                assertThat(replica.cli("role")).startsWith("master");
            }
        }
    }

    @Test
    void tlsThePasswordAndTheDatabaseAreTheApplications(@TempDir Path directory) {
        Assumptions.assumeTrue(
                "true".equals(System.getenv("CI")) || Files.exists(Path.of("/usr/bin/openssl")), "openssl is needed");
        String key = directory.resolve("key.pem").toString();
        String certificate = directory.resolve("certificate.pem").toString();
        RedisServer.run(
                "openssl",
                "req",
                "-x509",
                "-newkey",
                "rsa:2048",
                "-nodes",
                "-keyout",
                key,
                "-out",
                certificate,
                "-subj",
                "/CN=test",
                "-addext",
                "subjectAltName=IP:127.0.0.1");
        int port = freePort();
        try (RedisServer redis = new RedisServer(
                        "tls-port " + port,
                        "tls-cert-file " + certificate,
                        "tls-key-file " + key,
                        "tls-auth-clients no",
                        "requirepass secret");
                Instance one = new Instance(
                        "spring.data.redis.host=127.0.0.1",
                        "spring.data.redis.port=" + port,
                        "spring.data.redis.password=secret",
                        "spring.data.redis.database=3",
                        "spring.data.redis.ssl.bundle=redis",
                        "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + certificate)) {
            assertThat(one.limit("it", "rate=5/d on-outage=deny").tryAcquire("a", 1))
                    .isTrue();
            assertThat(redis.cli("--no-auth-warning", "-a", "secret", "-n", "3", "keys", "*:limit:*"))
                    .isEqualTo("shop:resilience:v1:limit:it::a");
        }
    }
}
