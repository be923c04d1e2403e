package dev.resilience.core.breaker;

import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Races;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Host;
import dev.resilience.core.internal.Permit;
import dev.resilience.core.internal.Registry;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CircuitLincheckTest {
    private final Duration openFor = Duration.ofSeconds(30);
    private final AtomicInteger changes = new AtomicInteger();
    private final Registry registry = new Registry(new ManualTime(), Host.NONE);
    private Breaker breaker;
    private Call failed;

    @BeforeEach
    void defineBreaker() {
        registry.define(Kind.CIRCUIT_BREAKER, "it", Map.of("window", 1, "probes", 1, "open-for", openFor));
        registry.addListener(event -> changes.incrementAndGet());
        breaker = (Breaker) registry.get(Kind.CIRCUIT_BREAKER, "it");
        failed = registry.guard("it").terms().call(null, null);
        failed.setStarted(true);
        failed.fail(new IOException());
    }

    @Test
    void callsThatFailTogetherOpenItOnce() {
        Races.explore(() -> {
            changes.set(0);
            Permit permit = new Circuit(breaker, new ManualTime()).acquire();
            Races.together(() -> permit.release(failed), () -> permit.release(failed));
            Races.expect(changes.get(), 1);
        });
    }

    @Test
    void callsThatFindItsTimeOverGetOneProbeBetweenThem() {
        Races.explore(() -> {
            ManualTime clock = new ManualTime();
            Circuit circuit = new Circuit(breaker, clock);
            circuit.acquire().release(failed);
            clock.advance(openFor);
            changes.set(0);
            AtomicInteger probes = new AtomicInteger();
            Runnable probe = () -> probes.addAndGet(circuit.acquire() == null ? 0 : 1);
            Races.together(probe, probe);
            Races.expect(probes.get(), 1);
            Races.expect(changes.get(), 1);
        });
    }
}
