package dev.resilience.core.internal.deadline;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.StampedLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether another thread is in a wait that an interrupt would end. A wait for a monitor or a lock is not: the
 * thread would go on with its flag set, and into the very resource that the lock protects.
 */
final class ThreadWaits {
    /** A platform thread that is blocked in one of these reports RUNNABLE. A virtual thread reports WAITING. */
    private static final Set<String> NETWORK_WAITS = Set.of(
            "sun.nio.ch.SocketChannelImpl",
            "sun.nio.ch.ServerSocketChannelImpl",
            "sun.nio.ch.DatagramChannelImpl",
            "sun.nio.ch.SourceChannelImpl",
            "sun.nio.ch.SelectorImpl");

    /** How many frames to search. The JDK has a few of its own above those that show a wait. */
    private static final int TOP_FRAMES = 10;

    private ThreadWaits() {}

    /** Whether its state shows such a wait. This is cheap. */
    static boolean isWaiting(Thread thread) {
        // The thread may enter or leave a lock's queue between any two of these readings.
        boolean wasAtLock = isLock(LockSupport.getBlocker(thread));
        Thread.State state = thread.getState();
        return state == Thread.State.TIMED_WAITING
                || (state == Thread.State.WAITING && !wasAtLock && !isLock(LockSupport.getBlocker(thread)));
    }

    private static boolean isLock(@Nullable Object blocker) {
        return blocker instanceof StampedLock
                || (blocker != null && blocker.getClass().getName().startsWith("java.util.concurrent.locks.Reentrant"));
    }

    /**
     * Whether the thread may be in a wait that only its stack shows. This avoids the cost of {@link #stackShowsWait}
     * for a thread that is computing.
     */
    static boolean mayHideWait(Thread thread) {
        if (isLock(LockSupport.getBlocker(thread))) {
            return true;
        }
        try {
            ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId());
            return info != null && info.isInNative();
        } catch (LinkageError | RuntimeException noManagementModule) {
            return false; // The grace period still ends the wait.
        }
    }

    /** This pauses all of the JVM's threads for a moment. */
    static boolean stackShowsWait(Thread thread) {
        return Stream.of(thread.getStackTrace())
                .limit(TOP_FRAMES)
                .anyMatch(frame -> NETWORK_WAITS.contains(frame.getClassName())
                        || (frame.getClassName().startsWith("java.")
                                && frame.getMethodName().endsWith("Interruptibly")));
    }
}
