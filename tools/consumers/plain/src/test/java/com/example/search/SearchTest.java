package com.example.search;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.resilience.core.Deadline;
import dev.resilience.core.Degraded;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SearchTest {
    @Test
    void theCoreRunsAsANamedModule() {
        assertEquals("dev.resilience.core", Resilience.class.getModule().getName());
    }

    @Test
    void theApiAndTheSpiFindTheEngineWithoutReactor() {
        assertThrows(ClassNotFoundException.class, () -> Class.forName("reactor.core.publisher.Mono"));
        assertThrows(ClassNotFoundException.class, () -> Class.forName("org.reactivestreams.Publisher"));

        assertEquals(Optional.empty(), Deadline.current());
        assertEquals(Set.of(), Degraded.features());
        assertEquals(
                Stream.of(Kind.values()).map(Kind::key).toList(),
                GuardKind.all().stream().map(GuardKind::key).toList());
        try (Resilience resilience = Engine.create(new ManualTime(), Host.NONE).resilience()) {
            resilience.define(Kind.TIMEOUT, "search", Map.of("duration", "200ms"));
            CompletableFuture<Duration> remaining = resilience
                    .guard("search")
                    .callAsync(() -> CompletableFuture.completedFuture(Deadline.current().orElseThrow().remaining()));
            assertEquals(Duration.ofMillis(200), remaining.join());
        }
    }

    @Test
    void aBreakerOpensAndRecoversByTheManualClock() throws Exception {
        ManualTime time = new ManualTime();
        Search search = new Search(Resilience.create(time));
        for (int i = 0; i < 2; i++) {
            assertEquals(List.of("IOException"), search.find(() -> {
                throw new IOException();
            }));
        }
        assertEquals(List.of("CircuitOpenException"), search.find(() -> List.of("hit")));

        time.advance(Duration.ofSeconds(10));
        assertEquals(List.of("hit"), search.find(() -> List.of("hit")));
    }

    @Test
    void aTimeoutEndsASleepAndClosingEndsTheTimer() throws Exception {
        Thread timer;
        try (Resilience resilience = Resilience.create()) {
            assertEquals(List.of("DeadlineExceededException"), new Search(resilience).find(() -> {
                Thread.sleep(60_000);
                return List.of("hit");
            }));
            timer = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().equals("resilience-timer"))
                    .findAny()
                    .orElseThrow();
        }
        timer.join(5_000);
        assertFalse(timer.isAlive());
    }
}
