package dev.resilience.core.spi;

import java.util.List;

/**
 * What one piece of work may have changed in a database. A retry keeps such a log, and so does each deadline. A report
 * to a log also reaches the logs around it. It is thread-safe.
 */
public interface WriteLog {
    /** A write on its way to a database, from {@link Call#beginWrite}. */
    interface Pending {
        /** Call this once, when the reply has arrived or never will. */
        void end(boolean mayHaveTakenEffect);
    }

    /** Notes a write whose end nobody can observe or wait for. */
    void markWritten();

    /**
     * Reports that the work has run a statement in a transaction. This log and those around it are added to {@code
     * users}, the transaction's list of logs. Call {@link #leaveTransaction} on each when the transaction ends.
     */
    void joinTransaction(List<WriteLog> users);

    /** Reports that a transaction that this log joined has ended. */
    void leaveTransaction();

    /** Whether a write has been sent, and is not known to have failed. Once true, it stays true. */
    boolean hasWritten();

    /** Whether a write may have taken effect, or is being sent now. */
    boolean mayHaveWritten();

    /** Whether the work has used a transaction that is still open, such as its caller's. */
    boolean usedOpenTransaction();

    /** Marks this log as no longer read. It still passes reports to the logs around it. */
    void close();
}
