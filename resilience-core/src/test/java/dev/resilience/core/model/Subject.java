package dev.resilience.core.model;

/** A rate limit as a scenario drives it, wherever it keeps its state. Time starts at 0, in milliseconds. */
public interface Subject {
    long REFUSED = -1;

    void advance(long millis);

    /**
     * How long the call must wait, 0 if it is admitted at once, or {@link #REFUSED}. All calls with a null key share
     * one allowance.
     */
    long ask(String key, int cost);

    /** Gives back what the last {@link #ask} granted, as when another limit refuses the same call. */
    void refund();
}
