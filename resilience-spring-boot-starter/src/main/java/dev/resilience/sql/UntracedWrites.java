package dev.resilience.sql;

import dev.resilience.core.internal.Ambient;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Repeatability;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * Counts writes on the application's own threads that no call or request accounts for, as in {@code
 * CompletableFuture.supplyAsync}. Any attempt that handed work to another thread meanwhile may have made them. The count
 * is static, as the JDK's common pool is.
 */
public final class UntracedWrites {
    private static final AtomicLong BEGUN = new AtomicLong();
    private static final AtomicLong ENDED = new AtomicLong();

    /** Spring's and Reactor's threads are told which call they work for. If they have none, they run a job or a listener. */
    private static final ThreadLocal<Boolean> ON_OWN_THREAD = ThreadLocal.withInitial(() -> {
        String task = StackWalker.getInstance()
                .walk(frames -> frames.filter(frame -> !frame.getClassName().startsWith("java."))
                        .reduce((inner, outer) -> outer))
                .map(StackWalker.StackFrame::getClassName)
                .orElse("");
        return Stream.of("org.springframework.", "reactor.", "org.quartz.").noneMatch(task::startsWith);
    });

    private UntracedWrites() {}

    /** A thread that is in no call is about to write. If this returns true, {@link #end} must follow. */
    public static boolean begin() {
        boolean untraced = Ambient.request() == null && ON_OWN_THREAD.get();
        if (untraced) {
            BEGUN.incrementAndGet();
        }
        return untraced;
    }

    public static void end() {
        ENDED.incrementAndGet();
    }

    /** Holds unless such a write overlaps with the call, and the call's result came from another thread. */
    public static Repeatability noneDuring(Call call) {
        long endedBefore = ENDED.get();
        return () -> BEGUN.get() == endedBefore
                || (call.holdsThread()
                        && !(call.error() instanceof CompletionException
                                || call.error() instanceof ExecutionException));
    }
}
