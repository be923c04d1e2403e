package dev.resilience.core.internal.overload;

import java.util.ArrayDeque;

/** A semaphore that serves its waiters in order of arrival, and that no gate can see. */
final class Permits {
    private final SimulatedTime time;
    private final int size;
    private final ArrayDeque<Runnable> waiters = new ArrayDeque<>();
    private int taken;

    Permits(SimulatedTime time, int size) {
        this.time = time;
        this.size = size;
    }

    int users() {
        return taken + waiters.size();
    }

    void take(Runnable then) {
        if (taken < size) {
            taken++;
            then.run();
        } else {
            waiters.add(then);
        }
    }

    void release() {
        if (waiters.isEmpty()) {
            taken--;
        } else {
            time.execute(waiters.poll());
        }
    }

    Step around(Step work) {
        return (context, done) -> take(() -> work.run(context, outcome -> {
            release();
            done.accept(outcome);
        }));
    }
}
