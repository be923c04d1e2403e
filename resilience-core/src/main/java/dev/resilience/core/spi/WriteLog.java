package dev.resilience.core.spi;

import java.util.List;

/**
 * What one piece of work may have changed in a database. A retry keeps such a log, and so does each deadline. A report to
 * a log also reaches the logs around it. It is safe for any thread.
 */
public interface WriteLog {
    /** A write on its way to a database, from {@link Call#beginWrite}. */
    interface Pending {
        /** To be called once, when the reply has come or never will. */
        void end(boolean mayHaveTakenEffect);
    }

    /** Notes a write whose end nobody can observe or wait for. */
    void markWritten();

    /**
     * The work has run a statement in the transaction that has these users. This adds the logs that are new to it, and
     * each of those must {@link #leaveTransaction} when it ends.
     */
    void joinTransaction(List<WriteLog> users);

    void leaveTransaction();

    /** Whether a write has been sent, and is not known to have failed. Once true, it stays true. */
    boolean hasWritten();

    /** Whether a write may have taken effect, or is being sent now. */
    boolean mayHaveWritten();

    /** Whether the work has used a transaction that is still open, such as its caller's. */
    boolean usedOpenTransaction();

    /** Nobody reads this log any longer. It still passes reports on. */
    void close();
}
