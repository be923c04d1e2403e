package dev.resilience.internal.sql;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.internal.context.Publishers;
import dev.resilience.internal.support.Repeatability;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Counts the writes that cannot be traced to a call or request, such as those inside
 * {@code CompletableFuture.supplyAsync}. Any attempt that gave work to another thread during that time may have made
 * them. The counts are static, because the JDK's common pool is shared by the whole JVM.
 */
public final class UntracedWrites {
    /** Threads of the JDK's and Reactor's shared pools. Their tasks are always a part of some other thread's work. */
    private static final UntracedWrites ON_SHARED_POOLS = new UntracedWrites();

    /** Threads that may also do work of their own, such as a server's or a consumer's. */
    private static final UntracedWrites ON_OTHER_THREADS = new UntracedWrites();

    /** Reactive writes whose subscriber has no context, as after {@code Mono.toFuture()}. */
    private static final AtomicLong WITHOUT_CONTEXT = new AtomicLong();

    /**
     * These libraries pass the current call to their threads. A thread of theirs that has none runs a job or a
     * listener.
     */
    private static final List<String> TRACING_PACKAGES =
            List.of("org.springframework.", "io.micrometer.context.", "org.quartz.");

    private static final ThreadLocal<Optional<UntracedWrites>> OF_THREAD =
            ThreadLocal.withInitial(() -> Optional.ofNullable(ofThisThread()));

    private final AtomicLong begun = new AtomicLong();
    private final AtomicLong ended = new AtomicLong();

    private UntracedWrites() {}

    private static @Nullable UntracedWrites ofThisThread() {
        List<String> frames = StackWalker.getInstance()
                .walk(all -> all.map(StackWalker.StackFrame::getClassName)
                        .filter(name -> !name.startsWith("java.lang."))
                        .toList());
        // With fewer than three cores, CompletableFuture starts a thread for each task in place of the common pool.
        if (ForkJoinTask.inForkJoinPool()
                || frames.get(frames.size() - 1).startsWith(CompletableFuture.class.getName())) {
            return ON_SHARED_POOLS;
        }
        String task = frames.stream()
                .filter(name -> !name.startsWith("java."))
                .reduce((inner, outer) -> outer)
                .orElse("");
        if (task.startsWith("reactor.")) {
            return Publishers.carriesContextToThreads() ? null : ON_SHARED_POOLS;
        }
        return TRACING_PACKAGES.stream().anyMatch(task::startsWith) ? null : ON_OTHER_THREADS;
    }

    /** Records that a thread outside any call is about to write. Unless this returns null, {@link #end} must follow. */
    public static @Nullable UntracedWrites begin() {
        UntracedWrites count = CurrentCall.request() == null ? OF_THREAD.get().orElse(null) : null;
        if (count != null) {
            count.begun.incrementAndGet();
        }
        return count;
    }

    public void end() {
        ended.incrementAndGet();
    }

    public static void sentWithoutContext() {
        WITHOUT_CONTEXT.incrementAndGet();
    }

    /**
     * The call is repeatable unless an untraced write overlaps it, either on a shared pool or while the call waited for
     * another thread.
     */
    public static Repeatability noneDuring(Call call) {
        long onSharedPools = ON_SHARED_POOLS.ended.get();
        long onOtherThreads = ON_OTHER_THREADS.ended.get();
        long withoutContext = WITHOUT_CONTEXT.get();
        return () -> ON_SHARED_POOLS.begun.get() == onSharedPools
                && (WITHOUT_CONTEXT.get() == withoutContext || !call.returnsFuture())
                && (ON_OTHER_THREADS.begun.get() == onOtherThreads || !endedOnAnotherThread(call));
    }

    private static boolean endedOnAnotherThread(Call call) {
        return !call.holdsThread()
                || Causes.find(call.error(), CompletionException.class) != null
                || Causes.find(call.error(), ExecutionException.class) != null;
    }
}
