package dev.resilience.core.spi;

import org.jspecify.annotations.Nullable;

/**
 * Interrupts a thread at a deadline. Code that an interrupt would damage, such as a JDBC driver, runs between {@link
 * #hold} and {@link #resume}, and the interrupt then comes after it.
 */
public abstract class Interrupter implements AutoCloseable {
    /** The latest one that this thread has set and not closed. */
    protected static final ThreadLocal<@Nullable Interrupter> INNERMOST = new ThreadLocal<>();

    /** For the engine. */
    protected Interrupter() {}

    /** Holds back the interrupts of all deadlines that are set for this thread. The result is for {@link #resume}. */
    public static @Nullable Interrupter hold() {
        Interrupter innermost = INNERMOST.get();
        if (innermost != null) {
            innermost.holdWithOuter();
        }
        return innermost;
    }

    public static void resume(@Nullable Interrupter held) {
        if (held != null) {
            held.resumeWithOuter();
        }
    }

    protected abstract void holdWithOuter();

    protected abstract void resumeWithOuter();

    /** Cancels the timer, and clears the interrupt if it was this one's. */
    @Override
    public abstract void close();
}
