package dev.resilience.core.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.BulkheadFullException;
import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A quota is spent only on work that began. */
class RefundContractTest extends Contract {
    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
    void anOpenBreakerSpendsNoQuota(String algorithm) {
        define(Kind.CIRCUIT_BREAKER, "window=1 probes=1");
        Guard guard = define(Kind.RATE_LIMIT, "rate=7/d per=#user algorithm=" + algorithm)
                .key("ann")
                .cost(2);
        call(guard, failing);
        assertThat(calls(10, guard, ok)).extracting(Pending::error).hasOnlyElementsOfType(CircuitOpenException.class);
        advance("30s");
        calls(10, guard, ok);
        assertThat(attempts).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"token-bucket", "sliding-window", "fixed-window"})
    void callsThatWaitInVainForASlotSpendNoQuota(String algorithm) {
        define(Kind.BULKHEAD, "limit=1 max-wait=1s");
        Guard guard = define(Kind.RATE_LIMIT, "rate=5/d algorithm=" + algorithm);
        call(guard, taking("5s"));
        var waiters = calls(2, guard, ok);
        advance("500ms");
        calls(2, guard, ok);
        advance("5s");
        assertThat(waiters).extracting(Pending::error).hasOnlyElementsOfType(BulkheadFullException.class);
        calls(10, guard, ok);
        assertThat(attempts).hasSize(5);
    }

    @Test
    void aRefusedRetryGivesBackOnlyItsOwnPermit() {
        define(Kind.RETRY, "");
        define(Kind.CIRCUIT_BREAKER, "window=1");
        call(define(Kind.RATE_LIMIT, "rate=5/d"), failing);
        advance("1s");
        assertThat(count(Kind.CIRCUIT_BREAKER, "refused")).isEqualTo(1);
        assertThat(state(Kind.RATE_LIMIT, "used")).isEqualTo(1L);
    }

    @Test
    void aRefusalFromInsideTheWorkGivesNothingBack() {
        call(define(Kind.RATE_LIMIT, "rate=5/d"), throwing(new BulkheadFullException("nested")));
        assertThat(state(Kind.RATE_LIMIT, "used")).isEqualTo(1L);
    }
}
