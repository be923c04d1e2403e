package dev.resilience.core.spi;

import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Runs the application's code that only watches, such as a listener. Whatever that code throws, even an {@link Error},
 * is logged and does not reach the work that it watches. Thread-safe.
 */
public final class Observers {
    private static final System.Logger LOG = System.getLogger(Engine.class.getName());

    private final String message;
    private final AtomicBoolean failed = new AtomicBoolean();

    /** @param message the log line for a failure */
    public Observers(String message) {
        this.message = message;
    }

    /** Runs the observer on this thread, and never throws. */
    public void run(Runnable observer) {
        try {
            observer.run();
        } catch (Throwable thrown) {
            report(thrown);
        }
    }

    /** Logs what such code threw. */
    public void report(Throwable thrown) {
        if (thrown instanceof InterruptedException) { // Kotlin and Lombok code can throw checked exceptions.
            Thread.currentThread().interrupt();
        }
        // Events can be very frequent, so only the first failure is a warning.
        LOG.log(failed.getAndSet(true) ? Level.DEBUG : Level.WARNING, message, thrown);
    }
}
