package dev.resilience.core.spi;

import org.jspecify.annotations.Nullable;

/**
 * Interrupts a thread at a deadline if it is waiting, and otherwise when it next waits or has run for the
 * {@linkplain dev.resilience.core.TimeSource#interruptGraceNanos grace period}. Code that an interrupt would damage,
 * such as a JDBC driver, runs between {@link #hold} and {@link #resume}, and the interrupt then comes after it.
 */
public abstract class Interrupter implements AutoCloseable {
    /** The latest interrupter that this thread has created and not closed. */
    protected static final ThreadLocal<@Nullable Interrupter> INNERMOST = new ThreadLocal<>();

    /** For the engine. */
    protected Interrupter() {}

    /** Postpones the interrupts of all of this thread's deadlines. Pass the result to {@link #resume}. */
    public static @Nullable Interrupter hold() {
        Interrupter innermost = INNERMOST.get();
        if (innermost != null) {
            innermost.holdWithOuter();
        }
        return innermost;
    }

    /**
     * Ends a {@link #hold}. Any thread may do so, even after the interrupter has been closed. If a deadline has passed
     * meanwhile, it takes effect now.
     */
    public static void resume(@Nullable Interrupter held) {
        if (held != null) {
            held.resumeWithOuter();
        }
    }

    /** Puts this interrupter and all outer ones on hold. */
    protected abstract void holdWithOuter();

    /** Ends one hold of this interrupter and of all outer ones. */
    protected abstract void resumeWithOuter();

    /** Cancels the timer, and clears the interrupt if this interrupter set it. */
    @Override
    public abstract void close();
}
