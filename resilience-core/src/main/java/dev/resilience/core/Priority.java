package dev.resilience.core;

/** How much a piece of work matters. Lower priorities are shed or switched off first. */
public enum Priority {
    /** The core path. It cannot be switched off. */
    P0,
    /** Important work, which is degraded last. */
    P1,
    /** Helpful work, which is degraded after P3. */
    P2,
    /** Optional work, which is degraded first. */
    P3;

    /** Whether this priority is higher than the other. */
    public boolean outranks(Priority other) {
        return compareTo(other) < 0;
    }
}
