package dev.resilience.core.internal.overload;

import java.util.concurrent.atomic.AtomicInteger;

/** What one flow holds of one resource. */
final class FlowShare {
    final String label;
    private final AtomicInteger held = new AtomicInteger();

    /** How many more connections one of its calls has been seen to borrow while it held one. */
    volatile int nestedBorrows;

    /** How many of its calls wait. The gate's lock guards this field and the next. */
    int waiting;

    /** The arrival number of its last starved waiter that was served out of turn. */
    long lastTrickle;

    FlowShare(String label) {
        this.label = label;
    }

    int held() {
        return held.get();
    }

    void add(int change) {
        held.addAndGet(change);
    }

    /** Whether it has over half of this many holders and waiters. */
    boolean dominates(long demand) {
        return 2L * (held() + waiting) > demand;
    }
}
