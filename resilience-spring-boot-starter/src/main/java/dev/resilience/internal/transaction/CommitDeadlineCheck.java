package dev.resilience.internal.transaction;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Interrupter;
import dev.resilience.core.spi.WriteLog;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Rolls back a transaction whose commit starts after the deadline, and lets a commit that started in time finish
 * uninterrupted.
 */
public final class CommitDeadlineCheck implements BeanPostProcessor {
    private static final ThreadLocal<@Nullable Commit> CURRENT = new ThreadLocal<>();

    /** Whether this thread's commit has passed the check. It has not if its transaction manager is not a bean. */
    public static boolean isCommitAllowed() {
        Commit commit = CURRENT.get();
        return commit != null && commit.call.equals(CurrentCall.get());
    }

    /**
     * Records that a JDBC connection has committed or rolled back. Unlike the manager, it knows whether anything was
     * written.
     */
    public static void connectionEnded(boolean wrote) {
        Commit commit = CURRENT.get();
        if (commit != null) {
            commit.connectionEnded = true;
            commit.connectionWrote |= wrote;
        }
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractPlatformTransactionManager manager) {
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
            listeners.add(new Listener());
            manager.setTransactionExecutionListeners(listeners);
        }
        return bean;
    }

    private static final class Listener implements TransactionExecutionListener {
        /** Spring rolls back if this method throws. */
        @Override
        public void beforeCommit(TransactionExecution transaction) {
            Call call = CurrentCall.get();
            if (call == null || !transaction.isNewTransaction()) {
                return;
            }
            Commit commit = new Commit(transaction, call);
            CURRENT.set(commit);
            if (call.deadline() != null
                    && !transaction.isReadOnly()
                    && TransactionSynchronizationManager.isSynchronizationActive()) {
                TransactionSynchronizationManager.registerSynchronization(commit);
            }
        }

        @Override
        public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
            end(transaction);
        }

        @Override
        public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
            end(transaction);
        }

        private void end(TransactionExecution transaction) {
            Commit commit = CURRENT.get();
            if (commit != null && commit.transaction.equals(transaction)) {
                CURRENT.set(commit.outer);
                CurrentCall.set(commit.call);
                commit.write.end(commit.mayHaveWritten());
                Interrupter.resume(commit.heldInterrupter);
            }
        }
    }

    /**
     * A commit in progress. Its after-commit callbacks run with no deadline, because their failure would make the
     * caller think that nothing was stored.
     */
    private static final class Commit implements TransactionSynchronization {
        final TransactionExecution transaction;
        final Call call;
        final boolean onlyJdbc = TransactionResources.allUseJdbc();
        final @Nullable Commit outer = CURRENT.get();
        final WriteLog.Pending write;
        final @Nullable Interrupter heldInterrupter;
        boolean connectionEnded;
        boolean connectionWrote;

        /** Throws if the deadline has passed. */
        Commit(TransactionExecution transaction, Call call) {
            this.transaction = transaction;
            this.call = call;
            this.write = call.beginWrite();
            this.heldInterrupter = Interrupter.hold();
        }

        /** A commit that threw counts too: the server may have committed before the connection broke. */
        boolean mayHaveWritten() {
            return connectionWrote || (!(connectionEnded && onlyJdbc) && !transaction.isReadOnly());
        }

        @Override
        public void afterCommit() {
            CurrentCall.set(call.forkWithoutDeadline());
        }

        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }
    }
}
