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

/** Rolls back a transaction that comes to commit after its deadline, and lets one that came in time finish in peace. */
public final class CommitGate implements BeanPostProcessor {
    private static final ThreadLocal<@Nullable Commit> UNDER_WAY = new ThreadLocal<>();

    /** Whether the commit that this thread is making has passed the gate. That of a manager which is no bean has not. */
    public static boolean isPassed() {
        Commit commit = UNDER_WAY.get();
        return commit != null && commit.call.equals(CurrentCall.get());
    }

    /** A JDBC connection has committed or rolled back. It knows better than the manager whether anything was written. */
    public static void connectionEnded(boolean wrote) {
        Commit commit = UNDER_WAY.get();
        if (commit != null) {
            commit.connectionEnded = true;
            commit.connectionWrote |= wrote;
        }
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractPlatformTransactionManager manager) {
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
            listeners.add(new Gate());
            manager.setTransactionExecutionListeners(listeners);
        }
        return bean;
    }

    private static final class Gate implements TransactionExecutionListener {
        /** Spring answers an exception from here with a rollback. */
        @Override
        public void beforeCommit(TransactionExecution transaction) {
            Call call = CurrentCall.get();
            if (call == null || !transaction.isNewTransaction()) {
                return;
            }
            Commit commit = new Commit(transaction, call);
            UNDER_WAY.set(commit);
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
            Commit commit = UNDER_WAY.get();
            if (commit != null && commit.transaction.equals(transaction)) {
                UNDER_WAY.set(commit.outer);
                CurrentCall.set(commit.call);
                commit.write.end(commit.mayHaveWritten());
                Interrupter.resume(commit.shielded);
            }
        }
    }

    /** The callbacks that follow a commit have no deadline: failing them would tell the caller that nothing happened. */
    private static final class Commit implements TransactionSynchronization {
        final TransactionExecution transaction;
        final Call call;
        final boolean onlyJdbc = TransactionResources.allUseJdbc();
        final @Nullable Commit outer = UNDER_WAY.get();
        final WriteLog.Pending write;
        final @Nullable Interrupter shielded;
        boolean connectionEnded;
        boolean connectionWrote;

        /** Throws if the deadline has passed. */
        Commit(TransactionExecution transaction, Call call) {
            this.transaction = transaction;
            this.call = call;
            this.write = call.beginWrite();
            this.shielded = Interrupter.hold();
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
