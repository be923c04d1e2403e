package dev.resilience.drills;

/** The failure that a drill injects. Guards treat it as any failure of a dependency. */
public final class InjectedFaultException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Creates the failure of the drill with this key, such as {@code faults.payment}. It has no stack trace. */
    public InjectedFaultException(String drill) {
        super("This failure was injected by the drill " + drill + ".", null, true, false);
    }
}
