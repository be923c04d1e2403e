package dev.resilience.core.internal;

import org.jspecify.annotations.Nullable;

/**
 * Interrupts a thread at a deadline, and sees to it that this interrupt, and no other, is gone afterwards. Code that an
 * interrupt would damage runs shielded, and the interrupt then comes after it.
 */
public final class Alarm implements AutoCloseable {
    private static final ThreadLocal<@Nullable Alarm> INNERMOST = new ThreadLocal<>();

    private final Thread thread = Thread.currentThread();
    private final @Nullable Alarm outer = INNERMOST.get();
    private final Span deadline;
    private final Runnable cancel;
    private @Nullable Watch watch;
    private int shields;
    // Each side sets its own flag and then reads the other's, so an alarm that was never due closes without the lock.
    private volatile boolean wasDue;
    private volatile boolean over;
    private boolean rang;
    private boolean interrupted;

    /** Sets an alarm for this thread, which must close it. */
    public Alarm(Span deadline) {
        this(deadline, false);
    }

    private Alarm(Span deadline, boolean justBegun) {
        INNERMOST.set(this);
        this.deadline = deadline;
        cancel = deadline.whenFirstDue(justBegun, this::due);
    }

    /** An outer deadline that was due first may have been lifted since, so the watch looks again. */
    private void due() {
        wasDue = true;
        Watch started = Watch.at(deadline, this::ring);
        synchronized (this) {
            if (!over) {
                watch = started;
                return;
            }
        }
        started.close();
    }

    /** Runs the work on this thread, and interrupts it if the call has a timer that runs out. */
    static @Nullable Object run(Call call, Work work) throws Throwable {
        Span deadline = call.timer();
        if (deadline == null) {
            return work.run(call);
        }
        Alarm alarm = new Alarm(deadline, call.plan.startsAtOnce && call.detacher() == null);
        try (alarm) {
            return work.run(call);
        }
    }

    /** Holds back the interrupts of all alarms that are set for this thread, until the result is unshielded. */
    public static @Nullable Alarm shield() {
        Alarm innermost = INNERMOST.get();
        for (Alarm each = innermost; each != null; each = each.outer) {
            synchronized (each) {
                each.shields++;
                each.takeBack();
            }
        }
        return innermost;
    }

    public static void unshield(@Nullable Alarm shielded) {
        resume(shielded, 1);
    }

    static void ringAgain() {
        resume(INNERMOST.get(), 0);
    }

    private static void resume(@Nullable Alarm innermost, int shieldsLowered) {
        for (Alarm each = innermost; each != null; each = each.outer) {
            synchronized (each) {
                each.shields -= shieldsLowered;
                if (each.rang) {
                    each.ring();
                }
            }
        }
    }

    private synchronized void ring() {
        rang = true;
        // A flag that is already set is someone else's, such as a shutdown's, and must outlive this call.
        if (!over && shields == 0 && !thread.isInterrupted()) {
            interrupted = true;
            thread.interrupt();
        }
    }

    private void takeBack() {
        if (interrupted) {
            interrupted = false;
            Thread.interrupted();
        }
    }

    @Override
    public void close() {
        cancel.run();
        INNERMOST.set(outer);
        over = true;
        if (wasDue) {
            Watch started;
            synchronized (this) {
                takeBack();
                started = watch;
            }
            if (started != null) {
                started.close();
            }
        }
        // An outer alarm that rang meanwhile relied on our interrupt, or had its own spent on this work.
        resume(outer, 0);
    }
}
