package dev.resilience.core.internal;

import dev.resilience.core.Deadline;
import org.jspecify.annotations.Nullable;

/** Interrupts a thread at a deadline, and sees to it that this interrupt, and no other, is gone afterwards. */
final class Alarm implements Runnable {
    private final Thread thread = Thread.currentThread();
    private boolean over;
    private boolean rang;
    private boolean interrupted;

    private Alarm() {}

    /** Runs the work on this thread, and interrupts it if the call has a timer that runs out. */
    static @Nullable Object run(Call call, Work work) throws Throwable {
        Deadline deadline = call.timer();
        if (deadline == null) {
            return work.run(call);
        }
        Alarm alarm = new Alarm();
        Runnable cancel = call.plan.engine.time().schedule(deadline.remainingNanos(), alarm);
        call.alarm = alarm;
        try {
            return work.run(call);
        } finally {
            call.alarm = null;
            cancel.run();
            if (alarm.silence()) {
                Thread.interrupted();
            }
            // An outer alarm that rang meanwhile relied on our interrupt, or had its own spent on this work.
            for (Call outer = call.parent(); outer != null; outer = outer.parent()) {
                Alarm around = outer.alarm;
                if (around != null) {
                    around.ringAgain();
                }
            }
        }
    }

    @Override
    public synchronized void run() {
        rang = true;
        // A flag that is already set is someone else's, such as a shutdown's, and must outlive this call.
        if (!over && !thread.isInterrupted()) {
            interrupted = true;
            thread.interrupt();
        }
    }

    private synchronized void ringAgain() {
        if (rang && thread.equals(Thread.currentThread())) {
            run();
        }
    }

    private synchronized boolean silence() {
        over = true;
        return interrupted;
    }
}
