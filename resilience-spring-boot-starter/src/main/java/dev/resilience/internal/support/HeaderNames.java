package dev.resilience.internal.support;

/** The HTTP headers that the starter reads and writes. */
public final class HeaderNames {
    /** On a request: the milliseconds that the caller will wait. */
    public static final String TIMEOUT = "Resilience-Timeout-Ms";

    /** On a request: the priority of the caller's work. */
    public static final String PRIORITY = "Resilience-Priority";

    /** On a reply: the features that gave way. */
    public static final String DEGRADED = "Degraded";

    /** On a reply that was shed: the priority that it had. */
    public static final String SHED = "Resilience-Shed";

    /** On a reply whose caller's deadline has passed: the milliseconds that the caller gave. */
    public static final String RAN_OUT = "Resilience-Ran-Out-Ms";

    private HeaderNames() {}
}
