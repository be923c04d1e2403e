package dev.resilience.core.internal.breaker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.Fixture;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import java.io.IOException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A keyed breaker with more keys than it has circuits. */
class ManyCircuitsTest extends Fixture {
    private static final int FAILING = 12_000;

    private final IOException down = new IOException();
    private final Guard guard = define(Kind.CIRCUIT_BREAKER, "window=2 probes=1 open-for=30s per=#host");

    private boolean reaches(String host, boolean fails) {
        try {
            return guard.key(host).call(() -> {
                if (fails) {
                    throw down;
                }
                return true;
            });
        } catch (IOException e) {
            return true;
        } catch (CircuitOpenException e) {
            return false;
        }
    }

    private long reached(String prefix, int hosts, boolean fail) {
        return IntStream.range(0, hosts)
                .filter(host -> reaches(prefix + host, fail))
                .count();
    }

    private void openAll() {
        for (int host = 0; host < FAILING; host++) {
            reaches("dead" + host, true);
            reaches("dead" + host, true);
        }
    }

    @Test
    void healthyKeysAreServedAndTheirFloodClosesNoOpenCircuit() {
        openAll();
        assertThat(reached("healthy", 30_000, false)).isEqualTo(30_000);
        assertThat(reached("dead", FAILING, true)).isZero();
        assertThat((int) state(Kind.CIRCUIT_BREAKER, "keys")).isLessThanOrEqualTo(10_000);
        assertThat(state(Kind.CIRCUIT_BREAKER, "state")).isEqualTo("closed");
    }

    @Test
    void anEvictedCircuitProbesWhenItsTimeIsOver() {
        openAll();
        advance("29s");
        assertThat(reached("dead", FAILING, true)).isZero();
        advance("1s");
        assertThat(reached("dead", FAILING, true)).isEqualTo(FAILING);
        assertThat(reached("dead", FAILING, true)).isZero();
    }

    @Test
    void aFloodOfHealthyKeysDoesNotEraseAKeysFailures() {
        reaches("failing", true);
        reached("healthy", 30_000, false);
        reaches("failing", true);
        assertThat(reaches("failing", true)).isFalse();
    }
}
