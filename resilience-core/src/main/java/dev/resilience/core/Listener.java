package dev.resilience.core;

/** Receives the events of all guards. It runs on the threads of the calls, so it must be quick and thread-safe. */
@FunctionalInterface
public interface Listener {
    /** Handles one event. Whatever this throws, even an {@link Error}, is logged, and does not affect the call. */
    void on(Event event);
}
