package dev.resilience.core.internal.ratelimit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.resilience.core.Fixture;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.spi.CurrentCall;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OverridesTest extends Fixture {
    private long admitted(int calls, String key) {
        return IntStream.range(0, calls)
                .filter(i -> resilience.limiter("it").tryAcquire(key, 1))
                .count();
    }

    private static long admitted(int calls, Guard guard) {
        return IntStream.range(0, calls)
                .filter(i -> guard.call(() -> true, refusal -> false))
                .count();
    }

    @Test
    void keysAreExactText() {
        String longKey = "k".repeat(100);
        define(
                Kind.RATE_LIMIT,
                "rate=5/h per=#key overrides.SKU-1=1/h overrides[sku-1]=2/h overrides.SKU1=3/h overrides.[a.b]=4/h"
                        + " overrides.ＳＫＵ１=6/h overrides." + longKey + "=7/h");
        assertThat(Stream.of("SKU-1", "sku-1", "SKU1", "a.b", "sku_1", "ＳＫＵ１", longKey)
                        .map(key -> admitted(10, key)))
                .containsExactly(1L, 2L, 3L, 4L, 5L, 6L, 7L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
    void aKeysUseCarriesOverAsItsOverrideComesChangesAndGoes(String algorithm) {
        define(Kind.RATE_LIMIT, "rate=10/h per=#key algorithm=" + algorithm);
        assertThat(admitted(3, "Hot")).isEqualTo(3);
        assertThat(admitted(4, "other")).isEqualTo(4);
        resilience.change("rate-limits.it.overrides.Hot", "5/h");
        assertThat(admitted(20, "Hot")).isEqualTo(2);
        resilience.change("rate-limits.it.overrides[Hot]", "8/h");
        assertThat(admitted(20, "Hot")).isEqualTo(3);
        resilience.change("rate-limits.it.rate", "12/h");
        assertThat(admitted(20, "Hot")).isZero();
        resilience.reset("rate-limits.it.overrides.Hot");
        assertThat(admitted(20, "Hot")).isEqualTo(4);
        assertThat(admitted(20, "other")).isEqualTo(8);
    }

    @Test
    void anOverrideOutranksATier() {
        Guard guard = define(Kind.RATE_LIMIT, "rate=1/h per=tenant tiers.gold=5/h overrides.tenant:acme=2/h");
        CurrentCall.setRequest(new TestRequest("192.0.2.1", "acme", "gold"));
        assertThat(admitted(10, guard)).isEqualTo(2);
        CurrentCall.setRequest(new TestRequest("192.0.2.1", "other", "gold"));
        assertThat(admitted(10, guard)).isEqualTo(5);
    }

    @Test
    void aUserIsNamedWithOrWithoutItsKind() {
        Guard guard = define(
                Kind.RATE_LIMIT,
                "rate=1/h per=user overrides.ann=2/h overrides.user:bob=3/h overrides.ip:192.0.2.1=4/h");
        CurrentCall.setRequest(new TestRequest("192.0.2.1", null, null));
        assertThat(Stream.of("ann", "bob", null, "ip:192.0.2.1").map(name -> {
                    user = name;
                    return admitted(10, guard);
                }))
                .containsExactly(2L, 3L, 4L, 1L);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> resilience.change("rate-limits.it.overrides.user:ann", "9/h"))
                .withMessageContaining("the same key");
    }

    @Test
    void overridesThatCannotWorkAreRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> define(Kind.RATE_LIMIT, "rate=1/h overrides.a=2/h"))
                .withMessageContaining("Set per");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> define(Kind.RATE_LIMIT, "rate=1/h per=#key overrides=2/h"))
                .withMessageContaining("overrides.<name>");
        define(
                Kind.RATE_LIMIT,
                "rate=1/h per=#key"
                        + IntStream.range(0, 1000)
                                .mapToObj(i -> " overrides." + i + "=2/h")
                                .collect(Collectors.joining()));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> resilience.change("rate-limits.it.overrides.one-more", "1/h"))
                .withMessageContaining("at most 1000");
    }
}
