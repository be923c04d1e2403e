package dev.resilience.internal.support;

/** The HTTP headers that the starter reads and writes. */
public final class HeaderNames {
    /** On a request: the milliseconds that the caller will wait. */
    public static final String TIMEOUT = "Resilience-Timeout-Ms";

    /** On a request: the priority of the caller's work. */
    public static final String PRIORITY = "Resilience-Priority";

    /** On a request that a gateway forwards: the caller's tenant. */
    public static final String TENANT = "Resilience-Tenant";

    /** On a request: the client's address, followed by those of the proxies that it passed. */
    public static final String FORWARDED_FOR = "X-Forwarded-For";

    /** On a reply: the features that were degraded. */
    public static final String DEGRADED = "Degraded";

    /** On a reply that was shed: the priority that it had. */
    public static final String SHED = "Resilience-Shed";

    /** On a reply after the caller's deadline has passed: the milliseconds that the caller gave. */
    public static final String RAN_OUT = "Resilience-Ran-Out-Ms";

    private HeaderNames() {}

    /** Whether this is one of the request headers that only a trusted peer may write. */
    public static boolean isFromPeer(String name) {
        return name.equalsIgnoreCase(TIMEOUT) || name.equalsIgnoreCase(PRIORITY) || name.equalsIgnoreCase(TENANT);
    }
}
