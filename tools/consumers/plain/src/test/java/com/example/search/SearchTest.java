package com.example.search;

import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class SearchTest {
    @Test
    void theCoreRunsAsANamedModule() {
        assertEquals("dev.resilience.core", Resilience.class.getModule().getName());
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
