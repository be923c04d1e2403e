package dev.resilience.transaction;

import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Repeatability;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The transaction of the current thread. */
public final class Transactions {
    private Transactions() {}

    /** Spring calls it active until its event listeners have run, but takes no more synchronizations by then. */
    public static boolean isActive() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive();
    }

    public static Repeatability repeatability(Call call) {
        return isActive() ? () -> false : Repeatability.ALWAYS;
    }

    public static boolean isReadOnly() {
        return isActive() && TransactionSynchronizationManager.isCurrentTransactionReadOnly();
    }

    public static void markRollbackOnly() {
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (isActive() && resource instanceof ResourceHolderSupport holder) {
                holder.setRollbackOnly();
            }
        }
    }

    /** The mark is on the resource for JDBC, and on the status for JPA, which keeps it in its own transaction. */
    public static boolean isRollbackOnly() {
        if (!isActive()) {
            return false;
        }
        if (TransactionSynchronizationManager.getResourceMap().values().stream()
                .anyMatch(resource -> resource instanceof ResourceHolderSupport holder && holder.isRollbackOnly())) {
            return true;
        }
        try {
            return TransactionAspectSupport.currentTransactionStatus().isRollbackOnly();
        } catch (NoTransactionException begunByCode) {
            return false;
        }
    }
}
