package dev.resilience.changes;

import org.jspecify.annotations.Nullable;

/**
 * Keeps one document, which holds the changes in force and their history. A store does not look inside it. Every
 * method ends within a short time, because an operator waits for it.
 */
public interface ChangeStore {
    /** A sentence for operators on how far a change reaches and how long it lasts. */
    String scope();

    /** The document, or the empty string if there is none. */
    String read();

    /**
     * Replaces the document, atomically and durably, if it is still the expected one.
     *
     * @return false if someone else has written since it was read
     */
    boolean replace(String expected, String next);

    /**
     * Runs the task whenever the document may have changed or been lost, and when the store is back from an outage.
     * The task reads, may write back what the store has lost, and blocks. It does no harm to run it too often.
     */
    default void watch(Runnable changed) {}

    /** The store cannot be reached for now. Start-up goes on without it, which it does after no other exception. */
    final class Unavailable extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Unavailable(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }
}
