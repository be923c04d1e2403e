package dev.resilience.core;

/** Hears what guards do. It runs on the thread of the call, so it must be quick. What it throws is logged. */
@FunctionalInterface
public interface Listener {
    void on(Event event);
}
