package dev.resilience.internal.redis;

import static dev.resilience.internal.redis.Instance.admitted;
import static dev.resilience.internal.redis.RedisServer.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.Limiter;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the manual says that Redis must allow. {@link TopologiesTest} runs a cluster under the same ACL. */
class RequirementsTest {
    private static final List<String> SCRIPTS = Stream.of(
                    "limit", "changes", "instances", "probe", "fleet-report", "fleet-read")
            .map(name -> LuaScript.named(name).text())
            .toList();

    private static Stream<String> find(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1));
    }

    @Test
    void everythingWorksUnderTheAclOfTheManual() {
        try (RedisServer redis = new RedisServer(RedisServer.userOfTheManual())) {
            String[] settings = {
                "spring.data.redis.url=redis://shop:secret@" + redis.address() + "/3", "resilience.store.type=redis"
            };
            try (Instance one = new Instance(settings);
                    Instance two = new Instance(settings)) {
                one.awaitSharing(2);
                for (String algorithm : List.of("token-bucket", "fixed-window", "sliding-window")) {
                    String limit = "rate=4/3650d on-outage=allow algorithm=" + algorithm;
                    Limiter[] both = {one.limit(algorithm, limit), two.limit(algorithm, limit)};
                    assertThat(admitted(9, "a", both)).isEqualTo(4);
                }
                // A refusal refunds the other limit's permit, and new numbers rewrite the key.
                one.limit("late", "rate=1/d per=ip");
                two.limit("late", "rate=1/d per=ip").tryAcquire();
                assertThat(one.resilience()
                                .guard("sliding-window", "late")
                                .key("b")
                                .call(() -> true, refusal -> false))
                        .isFalse();
                one.resilience().change("rate-limits.token-bucket.rate", "6/3650d");
                assertThat(admitted(9, "a", one.resilience().limiter("token-bucket")))
                        .isEqualTo(2);
                eventually(() -> two.setting("rate-limits.token-bucket.rate").equals("6/3650d"));
                assertThat(List.of(one.health(), two.health())).containsOnly("sharing");
            }
            assertThat(redis.cli("-n", "3", "ttl", "shop:resilience:v1:changes"))
                    .matches("\\d{7}");
            assertThat(redis.cli("info", "commandstats")).contains("cmdstat_del:", "cmdstat_hdel:");
            // Lettuce tells newer servers its name and version, and ignores a refusal.
            assertThat(find("object\n(.+)", redis.cli("acl", "log"))).allMatch(denied -> denied.startsWith("client"));
        }
    }

    @Test
    void theAclOfTheManualGrantsNoMoreThanTheScriptsAndTheConnectionUse() {
        Set<String> used = new TreeSet<>(Set.of("eval", "evalsha", "select", "cluster|nodes", "asking"));
        SCRIPTS.forEach(script ->
                find("redis\\.p?call\\('(\\w+)'", script).forEach(name -> used.add(name.toLowerCase(Locale.ROOT))));
        assertThat(find(" \\+(\\S+)", RedisServer.userOfTheManual())).containsExactlyInAnyOrderElementsOf(used);
    }

    /** Alibaba Cloud's cluster proxy reads each script, and refuses a command or a key that is a variable. */
    @Test
    void eachCallInAScriptSpellsOutItsCommandAndItsKey() {
        assertThat(SCRIPTS.stream().flatMap(script -> find("redis\\.p?call\\((.*)", script)))
                .isNotEmpty()
                .allMatch(call -> call.matches("('TIME'\\)|'[A-Z]+', KEYS\\[1]).*"));
    }
}
