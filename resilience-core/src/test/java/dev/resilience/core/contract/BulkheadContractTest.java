package dev.resilience.core.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.BulkheadFullException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.spi.GuardKind;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BulkheadContractTest extends Contract {
    @Test
    void refusalsLeaveTheBreakerClosed() {
        define(Kind.CIRCUIT_BREAKER, "window=5");
        List<Pending> calls = calls(100, define(Kind.BULKHEAD, "limit=2"), taking("1s"));
        assertThat(calls.subList(2, 100)).extracting(Pending::error).hasOnlyElementsOfType(BulkheadFullException.class);
        advance("1s");
        assertThat(calls.subList(0, 2)).extracting(Pending::value).containsOnly("ok");
        assertThat(state(Kind.CIRCUIT_BREAKER, "state")).isEqualTo("closed");
    }

    @Test
    void aSlotReturnsHoweverTheCallEnds() {
        Guard guard = define(Kind.BULKHEAD, "limit=1");
        call(guard, ok);
        call(guard, failing);
        call(guard, throwing(new AssertionError()));
        call(guard, () -> {
            throw new IllegalStateException();
        });
        cancel(call(guard, taking("1s")));
        advance("1s");
        assertThat(attempts).hasSize(5);
        assertThat(state(Kind.BULKHEAD, "running")).isEqualTo(0);
    }

    @Test
    void waitersAreServedByPriorityAndThenInOrder() {
        define(Kind.BULKHEAD, "limit=1 max-wait=1m");
        define(Kind.FEATURE, "extra", "priority=P3");
        define(Kind.FEATURE, "core", "priority=P0");
        List<Pending> extras = calls(3, resilience.guard("it", "extra"), taking("1s"));
        Pending core = call(resilience.guard("it", "core"), taking("1s"));
        advance("2s");
        assertThat(core.value()).isEqualTo("ok");
        advance("1s");
        assertThat(extras).extracting(Pending::isDone).containsExactly(true, true, false);
    }

    @Test
    void waitersThatTimeOutOrGiveUpAreNeverHandedASlot() {
        Guard guard = define(Kind.BULKHEAD, "limit=1 max-wait=1s");
        call(guard, taking("2s"));
        List<Pending> waiters = calls(100, guard, ok);
        waiters.subList(0, 50).forEach(this::cancel);
        assertThat(state(Kind.BULKHEAD, "waiting")).isEqualTo(50);
        advance("3s");
        assertThat(waiters.subList(50, 100))
                .extracting(Pending::error)
                .hasOnlyElementsOfType(BulkheadFullException.class);
        assertThat(attempts).hasSize(1);
        assertThat(engine.get(GuardKind.of(Kind.BULKHEAD), "it").state()).isEqualTo(Map.of("running", 0, "waiting", 0));
    }

    @Test
    void eachKeyHasItsOwnSlots() {
        Guard guard = define(Kind.BULKHEAD, "limit=1 per=#host");
        calls(2, guard.key("a"), hanging);
        calls(2, guard.key("b"), hanging);
        assertThat(attempts).hasSize(2);
    }

    @Test
    void aHigherLimitServesWaitersAndKeepsRunningCallsCounted() {
        calls(4, define(Kind.BULKHEAD, "limit=1 max-wait=1m"), hanging);
        resilience.change("bulkheads.it.limit", 3);
        settle();
        assertThat(attempts).hasSize(3);
    }

    @ParameterizedTest
    @CsvSource({"shadow, 2", "off, 0"})
    void refusesNothingUnlessEnforced(String mode, long shadowed) {
        calls(3, define(Kind.BULKHEAD, "limit=1 mode=" + mode), hanging);
        assertThat(attempts).hasSize(3);
        assertThat(count(Kind.BULKHEAD, "shadowed")).isEqualTo(shadowed);
    }
}
