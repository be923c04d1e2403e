package dev.resilience.changes;

import org.jspecify.annotations.Nullable;

/**
 * Stores one text document, which holds the active run-time changes and their history. Declare a bean of this type to
 * replace the built-in stores. A store does not interpret the document. Its methods can be called from any thread, and
 * must return quickly, because an operator waits for them.
 */
public interface ChangeStore {
    /** A sentence that tells operators which instances a change reaches, and how long it lasts. */
    String scope();

    /**
     * Returns the document, or the empty string if there is none. It never returns null.
     *
     * @throws Unavailable if the store cannot be reached for now
     */
    String read();

    /**
     * Replaces the document by compare-and-set: atomically, durably, and only if it is still the expected one. An
     * exception other than {@link Unavailable} refuses the change, and so must mean that nothing was written.
     *
     * @param expected the document as it was last read or written, or the empty string if there was none
     * @return false if someone else has written since then
     * @throws Unavailable if the store gave no answer. The outcome is reported as unknown, and the next {@link #read}
     *     settles it. So the write must not take effect after this method has ended
     */
    boolean replace(String expected, String next);

    /**
     * Registers a task to run whenever the document may have been changed or lost, and when the store recovers from an
     * outage. The task blocks: it reads the store, and may write back what the store has lost. Running it too often
     * does no harm. This method is called once, at the end of start-up. The default does nothing, which suits a store
     * that only one instance uses.
     */
    default void watch(Runnable changed) {}

    /**
     * The store cannot be reached for now. Start-up continues without the stored changes after this exception. Any
     * other exception from {@link ChangeStore#read} stops start-up.
     */
    final class Unavailable extends RuntimeException {
        private static final long serialVersionUID = 1;

        /** The message is shown to operators. The cause may be null. */
        public Unavailable(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }
}
