package dev.resilience.drills;

/** The failure that a drill injects. Guards treat it as any failure of a dependency. */
public final class InjectedFaultException extends RuntimeException {
    private static final long serialVersionUID = 1;

    InjectedFaultException(String drill) {
        super("This failure was injected by the drill " + drill + ".", null, true, false);
    }
}
