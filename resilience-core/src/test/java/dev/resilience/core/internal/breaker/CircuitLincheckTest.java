package dev.resilience.core.internal.breaker;

import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Races;
import dev.resilience.core.internal.engine.LambdaGuard;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Permit;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CircuitLincheckTest {
    private final Duration openFor = Duration.ofSeconds(30);
    private final AtomicInteger changes = new AtomicInteger();
    private final Engine engine = Engine.create(new ManualTime(), Host.NONE);
    private CircuitBreakerGuard breaker;
    private Call failed;

    @BeforeEach
    void defineBreaker() {
        engine.resilience().define(Kind.CIRCUIT_BREAKER, "it", Map.of("window", 1, "probes", 1, "open-for", openFor));
        engine.addListener(event -> changes.incrementAndGet());
        breaker = (CircuitBreakerGuard) engine.get(GuardKind.of(Kind.CIRCUIT_BREAKER), "it");
        failed = ((LambdaGuard) engine.resilience().guard("it")).newCall(null, null);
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
