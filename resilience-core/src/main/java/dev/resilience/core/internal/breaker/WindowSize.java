package dev.resilience.core.internal.breaker;

import dev.resilience.core.spi.settings.Durations;
import dev.resilience.core.spi.settings.Text;
import dev.resilience.core.spi.settings.Values;
import java.time.Duration;

/** The size of a breaker's sliding window: a number of calls, or a time. The other component is zero. */
public record WindowSize(int calls, Duration time) {
    private static final int MAX_CALLS = 100_000;

    /** Reads {@code 100} or {@code 60s}. */
    public static WindowSize valueOf(String text) {
        String count =
                Text.fold(text).strip().replaceFirst("(?i)(calls|次)$", "").strip();
        WindowSize window = count.matches("-?[\\d_,]+")
                ? new WindowSize(Values.count(count), Duration.ZERO)
                : new WindowSize(0, Durations.parse(text));
        if (window.calls > MAX_CALLS || (window.calls < 1 && window.time.toMillis() < 1)) {
            throw new IllegalArgumentException("a window is from 1 to " + MAX_CALLS + " calls, or a time such as 60s.");
        }
        return window;
    }

    @Override
    public String toString() {
        return calls > 0 ? Integer.toString(calls) : Durations.format(time);
    }
}
