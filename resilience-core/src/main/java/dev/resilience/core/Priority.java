package dev.resilience.core;

/** How much a piece of work matters. Lower priorities give way first. */
public enum Priority {
    /** The core path. It cannot be switched off. */
    P0,
    /** Important: gives way last. */
    P1,
    /** Helpful: gives way second. */
    P2,
    /** Extra: gives way first. */
    P3;

    /** Whether this priority matters more than the other. */
    public boolean outranks(Priority other) {
        return compareTo(other) < 0;
    }
}
