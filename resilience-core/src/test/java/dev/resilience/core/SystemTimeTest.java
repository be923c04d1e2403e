package dev.resilience.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class SystemTimeTest {
    @Test
    void everyTimeoutThatIsNotCancelledFiresAndNoneEarly() throws InterruptedException {
        try (TimeSource time = TimeSource.system()) {
            // The sweep stops between the rounds, and a thread's fourth timer finds its slots taken.
            for (int round = 0; round < 3; round++) {
                CountDownLatch fired = new CountDownLatch(4);
                AtomicInteger wrong = new AtomicInteger();
                long now = time.nanos();
                long delay = Duration.ofMillis(60).toNanos();
                for (int i = 0; i < 4; i++) {
                    time.scheduleTimeout(now, delay, () -> {
                        wrong.addAndGet(time.nanos() - now < delay ? 1 : 0);
                        fired.countDown();
                    });
                }
                fired.await();
                assertThat(wrong).hasValue(0);
            }
        }
    }

    @Test
    void aCancelledTimeoutIsReleasedBeforeAndAfterTheSweep() throws InterruptedException {
        try (TimeSource time = TimeSource.system()) {
            for (int waitMillis : new int[] {0, 50}) {
                WeakReference<Runnable> task = setAndCancel(time, waitMillis);
                for (int i = 0; i < 50 && task.get() != null; i++) {
                    System.gc();
                }
                assertThat(task.get()).isNull();
            }
        }
    }

    private static WeakReference<Runnable> setAndCancel(TimeSource time, int waitMillis) throws InterruptedException {
        Runnable task = new CountDownLatch(1)::countDown;
        Runnable cancel = time.scheduleTimeout(time.nanos(), Duration.ofHours(1).toNanos(), task);
        CountDownLatch waited = new CountDownLatch(1);
        time.schedule(Duration.ofMillis(waitMillis).toNanos(), waited::countDown);
        waited.await();
        cancel.run();
        return new WeakReference<>(task);
    }
}
