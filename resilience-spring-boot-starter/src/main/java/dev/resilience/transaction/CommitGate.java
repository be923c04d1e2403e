package dev.resilience.transaction;

import dev.resilience.core.internal.Alarm;
import dev.resilience.core.internal.Ambient;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Rolls back a transaction that comes to commit after its deadline, and lets one that came in time finish in peace. */
public final class CommitGate implements BeanPostProcessor {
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
        private final Map<TransactionExecution, Commit> underWay = new ConcurrentHashMap<>();

        /** Spring answers an exception from here with a rollback. */
        @Override
        public void beforeCommit(TransactionExecution transaction) {
            Call call = Ambient.call();
            Span deadline = call == null ? null : call.deadline();
            if (call == null || deadline == null || !transaction.isNewTransaction()) {
                return;
            }
            deadline.beginCommit();
            Commit commit = new Commit(call, deadline, Alarm.shield());
            underWay.put(transaction, commit);
            if (!transaction.isReadOnly() && TransactionSynchronizationManager.isSynchronizationActive()) {
                TransactionSynchronizationManager.registerSynchronization(commit);
            }
        }

        @Override
        public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
            end(transaction, failure == null && !transaction.isReadOnly());
        }

        @Override
        public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
            end(transaction, false);
        }

        private void end(TransactionExecution transaction, boolean wrote) {
            Commit commit = underWay.isEmpty() ? null : underWay.remove(transaction);
            if (commit != null) {
                Ambient.setCall(commit.call);
                commit.deadline.endCommit(wrote);
                Alarm.unshield(commit.shielded);
            }
        }
    }

    /** The callbacks that follow a commit have no deadline: failing them would tell the caller that nothing happened. */
    private record Commit(
            Call call, Span deadline, @Nullable Alarm shielded) implements TransactionSynchronization {
        @Override
        public void afterCommit() {
            Ambient.setCall(call.fork(null, false));
        }

        @Override
        public int getOrder() {
            return HIGHEST_PRECEDENCE;
        }
    }
}
