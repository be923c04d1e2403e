package dev.resilience.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class UnknownOutcomeTest {
    private final ManualTime clock = new ManualTime();
    private final Resilience resilience = Resilience.create(clock);
    private final OutcomeUnknownException unknown = new OutcomeUnknownException(null);

    @Test
    void neitherATimeoutNorAFallbackHidesIt() {
        resilience.define(Kind.TIMEOUT, "pay", Map.of("duration", "1s"));
        Guard.Task<String, RuntimeException> late = () -> {
            clock.advance(Duration.ofSeconds(6));
            throw new IllegalStateException("a library's wrapper", unknown);
        };

        assertThatThrownBy(() -> resilience.guard("pay").call(late, error -> "fallback"))
                .isSameAs(unknown);
    }

    @Test
    void anIdempotentRetrySettlesItOnlyByAnAnswer() {
        resilience.define(Kind.RETRY, "pay", Map.of("backoff", "0ms", "idempotent", true));

        assertThat(succeedingAt(3)).isEqualTo("paid");
        clock.advance(Duration.ofMinutes(1)); // The retry budget fills.
        assertThatThrownBy(() -> succeedingAt(4)).isSameAs(unknown);
    }

    private String succeedingAt(int attempt) {
        AtomicInteger attempts = new AtomicInteger();
        Guard.Task<String, RuntimeException> pay = () -> {
            if (attempts.incrementAndGet() < attempt) {
                throw attempts.get() == 1 ? unknown : new IllegalStateException("down");
            }
            return "paid";
        };
        return resilience.guard("pay").call(pay, error -> "fallback");
    }
}
