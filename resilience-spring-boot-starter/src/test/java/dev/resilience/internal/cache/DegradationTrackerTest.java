package dev.resilience.internal.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.ManualTime;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import java.util.List;
import org.junit.jupiter.api.Test;

class DegradationTrackerTest {
    private final DegradationTracker tracker = new DegradationTracker();

    private static Call callOn(Object bean) {
        return Engine.create(new ManualTime(), Host.NONE)
                .plan(List.of(), List.of())
                .newCall(bean);
    }

    @Test
    void aComputationSeesTheEventsAfterItsStartAndNoneBefore() {
        tracker.record(callOn("before"));
        long first = tracker.position();
        assertThat(tracker.sourcesSince(first)).isEmpty();

        tracker.record(callOn(1));
        tracker.record(callOn(1));
        long second = tracker.position();
        long third = tracker.position();
        assertThat(tracker.sourcesSince(first)).containsExactly(Integer.class);
        assertThat(tracker.sourcesSince(second)).isEmpty();

        tracker.record(callOn(1));
        assertThat(tracker.sourcesSince(second)).containsExactly(Integer.class);
        assertThat(tracker.sourcesSince(third)).containsExactly(Integer.class);
    }
}
