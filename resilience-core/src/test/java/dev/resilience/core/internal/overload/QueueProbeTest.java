package dev.resilience.core.internal.overload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.ManualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class QueueProbeTest {
    private final ManualTime time = new ManualTime();
    private final List<Runnable> stuck = new ArrayList<>();
    private int sent;

    private long delayAfter(QueueProbe probe, int steps) {
        for (int step = 0; step < steps; step++) {
            time.advance(Duration.ofMillis(10));
            probe.delay(time.nanos());
        }
        return probe.delay(time.nanos());
    }

    @Test
    void oneBlockedThreadAmongSeveralIsNoQueue() {
        QueueProbe probe = new QueueProbe(
                task -> {
                    if (sent++ % 2 == 0) {
                        stuck.add(task);
                    } else {
                        task.run();
                    }
                },
                time);

        assertThat(delayAfter(probe, 800)).isZero();
        stuck.forEach(Runnable::run);
        assertThat(probe.delay(time.nanos())).isZero();
    }

    @Test
    void aQueueInFrontOfEveryThreadIsTimed() {
        QueueProbe probe = new QueueProbe(task -> time.schedule(300_000_000, task), time);

        assertThat(delayAfter(probe, 100)).isEqualTo(300_000_000);
    }
}
