package dev.resilience.core.internal.deadline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Resilience;
import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Interrupter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Real threads, locks and channels, under a manual clock that has the grace period of real time. */
@Timeout(60)
@ParameterizedClass(name = "virtual: {0}")
@ValueSource(booleans = {false, true})
class InterruptGraceTest {
    private final ManualTime clock = new ManualTime();
    private final Resilience resilience =
            Engine.create(new TimeWithGrace(), Host.NONE).resilience();
    private final CompletableFuture<Throwable> thrown = new CompletableFuture<>();
    private final ReentrantLock lock = new ReentrantLock();
    private volatile boolean spinning;
    private volatile boolean mayGoOn;
    private Thread thread;
    private FileChannel shared;

    @Parameter
    boolean virtual;

    @BeforeEach
    void open(@TempDir Path folder) throws Exception {
        shared = FileChannel.open(folder.resolve("journal"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        assumeTrue(!virtual || Runtime.version().feature() >= 21, "Virtual threads need Java 21");
        resilience.define(Kind.TIMEOUT, "it", Map.of("duration", "1s"));
    }

    @AfterEach
    void close() throws Exception {
        mayGoOn = true;
        shared.close();
    }

    private void start(Guard.Task<?, Exception> work) throws Exception {
        Runnable call = () -> {
            try {
                resilience.guard("it").call(work);
                thrown.complete(new AssertionError("It did not time out"));
            } catch (Exception e) {
                thrown.complete(e);
            }
        };
        if (virtual) {
            thread = (Thread)
                    Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, call);
        } else {
            thread = new Thread(call);
            thread.start();
        }
    }

    private boolean spin() {
        spinning = true;
        while (!mayGoOn && !Thread.currentThread().isInterrupted()) {
            Thread.onSpinWait();
        }
        return true;
    }

    private int write() throws Exception {
        return shared.write(ByteBuffer.allocate(8));
    }

    private static boolean await() throws InterruptedException {
        new CountDownLatch(1).await();
        return true;
    }

    private static void until(BooleanSupplier condition) {
        while (!condition.getAsBoolean() && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    private void untilParked() {
        until(() -> thread.getState() == Thread.State.WAITING);
    }

    private void advance(long millis) {
        clock.advance(Duration.ofMillis(millis));
    }

    private void assertTimedOutIn(Class<? extends Throwable> cause) throws Exception {
        assertThat(thrown.get()).isInstanceOf(DeadlineExceededException.class).hasCauseInstanceOf(cause);
    }

    private void assertWroteAndLeftTheChannelOpen() throws Exception {
        assertThat(thrown.get()).isInstanceOf(DeadlineExceededException.class).hasNoCause();
        assertThat(shared.size()).isEqualTo(8);
    }

    @Test
    void aWaitingThreadIsInterruptedAtOnce() throws Exception {
        start(InterruptGraceTest::await);
        untilParked();
        advance(1000);
        assertTimedOutIn(InterruptedException.class);
    }

    @Test
    void aRunningThreadWritesToASharedChannelJustAfterItsDeadline() throws Exception {
        start(() -> spin() ? write() : 0);
        until(() -> spinning);
        advance(1099);
        mayGoOn = true;
        assertWroteAndLeftTheChannelOpen();
    }

    @Test
    void aRunningThreadIsInterruptedWhenItNextWaits() throws Exception {
        start(() -> spin() && await());
        until(() -> spinning);
        advance(1030);
        mayGoOn = true;
        untilParked();
        advance(8);
        assertTimedOutIn(InterruptedException.class);
    }

    @Test
    void aThreadThatNeverWaitsIsInterruptedAfterTheGrace() throws Exception {
        start(this::spin);
        until(() -> spinning);
        advance(1100);
        assertThat(thrown.get()).isInstanceOf(DeadlineExceededException.class);
    }

    @Test
    void anInterruptThatTheWorkRestoresAfterACleanUpOnHoldDoesNotOutliveTheCall() throws Exception {
        CompletableFuture<Boolean> stillInterrupted =
                thrown.thenApply(end -> Thread.currentThread().isInterrupted());
        start(() -> {
            try {
                return await();
            } catch (InterruptedException e) {
                Interrupter.resume(Interrupter.hold());
                Thread.currentThread().interrupt();
                throw e;
            }
        });
        untilParked();
        advance(1000);
        assertThat(stillInterrupted.get()).isFalse();
    }

    @Test
    void timeOnHoldDoesNotCountTowardsTheGracePeriod() throws Exception {
        start(() -> {
            Interrupter held = Interrupter.hold();
            advance(5000);
            Interrupter.resume(held);
            advance(99);
            return write();
        });
        assertWroteAndLeftTheChannelOpen();
    }

    @Test
    void aThreadThatWaitsForTheChannelsLockIsNotInterrupted() throws Exception {
        lock.lock();
        try {
            start(() -> {
                lock.lock();
                try {
                    return write();
                } finally {
                    lock.unlock();
                }
            });
            untilParked();
            advance(1099);
        } finally {
            lock.unlock();
        }
        assertWroteAndLeftTheChannelOpen();
    }

    @Test
    void aThreadThatWaitsForTheChannelsMonitorIsNotInterrupted() throws Exception {
        synchronized (thrown) {
            start(() -> {
                spinning = true;
                synchronized (thrown) {
                    return write();
                }
            });
            until(() -> spinning && thread.getState() == Thread.State.BLOCKED);
            advance(1099);
        }
        assertWroteAndLeftTheChannelOpen();
    }

    @Test
    void anInterruptibleWaitForALockEndsAtOnce() throws Exception {
        lock.lock();
        try {
            start(() -> {
                lock.lockInterruptibly();
                return true;
            });
            untilParked();
            advance(1000);
            assertTimedOutIn(InterruptedException.class);
        } finally {
            lock.unlock();
        }
    }

    @Test
    void aSocketReadEndsAtOnceThoughAPlatformThreadInItReportsRunnable() throws Exception {
        try (ServerSocketChannel silent =
                        ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
                SocketChannel client = SocketChannel.open(silent.getLocalAddress())) {
            start(() -> client.read(ByteBuffer.allocate(1)));
            if (virtual) {
                untilParked();
            } else {
                until(() -> {
                    StackTraceElement[] stack = thread.getStackTrace();
                    return stack.length > 0 && stack[0].toString().contains("SocketDispatcher.read0");
                });
            }
            advance(1000);
            assertTimedOutIn(ClosedByInterruptException.class);
        }
    }

    @Test
    void realTimeHasTheGrace() {
        try (Resilience real = Resilience.create()) {
            real.define(Kind.TIMEOUT, "it", Map.of("duration", "10ms"));
            long start = System.nanoTime();
            assertThatThrownBy(() -> real.guard("it").call(this::spin)).isInstanceOf(DeadlineExceededException.class);
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(110));
        }
    }

    private final class TimeWithGrace implements TimeSource {
        @Override
        public long nanos() {
            return clock.nanos();
        }

        @Override
        public Runnable schedule(long delayNanos, Runnable task) {
            return clock.schedule(delayNanos, task);
        }

        @Override
        public void execute(Runnable task) {
            task.run();
        }

        @Override
        public long interruptGraceNanos() {
            return 100_000_000;
        }
    }
}
