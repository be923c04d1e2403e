package dev.resilience.core;

/** As many calls as a bulkhead allows are already running. */
public final class BulkheadFullException extends RefusedException {
    /** Creates the refusal of the guard with this name. */
    public BulkheadFullException(String guard) {
        super(guard, Reason.BULKHEAD_FULL, 0);
    }

    @Override
    public String getMessage() {
        return "Bulkhead \"" + guard() + "\" is full";
    }
}
