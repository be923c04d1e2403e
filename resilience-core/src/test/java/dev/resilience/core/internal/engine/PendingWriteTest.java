package dev.resilience.core.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.Resilience;
import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.WriteLog;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A caller times out while another thread, which has just read the clock, decides whether to send a write. */
@Timeout(60)
class PendingWriteTest {
    private final ManualTime clock = new ManualTime();
    private final Thread caller = Thread.currentThread();
    private final CompletableFuture<Void> writerHasReadClock = new CompletableFuture<>();
    private volatile boolean callEnded;
    private FutureTask<WriteLog.Pending> write;

    @Test
    void aWriteThatIsRejectedAsLateLeavesAPlainTimeout() {
        assertThat(errorIfWriteBeginsAfter(Duration.ofSeconds(2))).isInstanceOf(DeadlineExceededException.class);
        assertThat(write)
                .failsWithin(Duration.ofSeconds(20))
                .withThrowableThat()
                .withCauseInstanceOf(DeadlineExceededException.class);
    }

    @Test
    void aWriteThatIsSentJustInTimeIsNeverReportedAsAPlainTimeout() {
        assertThat(errorIfWriteBeginsAfter(Duration.ofMillis(999))).isInstanceOf(OutcomeUnknownException.class);
        assertThat(write).succeedsWithin(Duration.ofSeconds(20));
    }

    private Throwable errorIfWriteBeginsAfter(Duration delay) {
        try (Resilience resilience = Resilience.create(new PausingTime())) {
            resilience.define(Kind.TIMEOUT, "it", Map.of("duration", "1s"));
            return resilience.guard("it").call(() -> {
                Call fork = CurrentCall.get().fork();
                clock.advance(delay);
                write = new FutureTask<>(fork::beginWrite);
                new Thread(write).start();
                writerHasReadClock.join();
                clock.advance(Duration.ofSeconds(1));
                return null;
            });
        } catch (RuntimeException error) {
            return error;
        } finally {
            callEnded = true;
        }
    }

    /** Pauses the writer after it has read the clock, until the caller has its result or waits for the writer. */
    private final class PausingTime implements TimeSource {
        @Override
        public long nanos() {
            long now = clock.nanos();
            if (!Thread.currentThread().equals(caller)) {
                writerHasReadClock.complete(null);
                while (!callEnded && caller.getState() != Thread.State.BLOCKED) {
                    Thread.onSpinWait();
                }
            }
            return now;
        }

        @Override
        public Runnable schedule(long delayNanos, Runnable task) {
            return clock.schedule(delayNanos, task);
        }

        @Override
        public void execute(Runnable task) {
            clock.execute(task);
        }
    }
}
