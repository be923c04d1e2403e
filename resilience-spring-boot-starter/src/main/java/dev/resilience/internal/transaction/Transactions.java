package dev.resilience.internal.transaction;

import dev.resilience.core.spi.Call;
import dev.resilience.internal.support.Repeatability;
import java.lang.reflect.Method;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The transaction of the current thread. */
public final class Transactions {
    private Transactions() {}

    /**
     * Spring reports a transaction as active until its event listeners have run, but accepts no more synchronizations
     * by then.
     */
    public static boolean isActive() {
        return TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive();
    }

    public static Repeatability repeatability(Call call, boolean suspended) {
        return CallersTransaction.around(call, suspended);
    }

    /** Whether the method runs outside its caller's transaction. */
    public static boolean areSuspendedBy(Method method, Class<?> type) {
        TransactionAttribute attribute =
                new AnnotationTransactionAttributeSource(false).getTransactionAttribute(method, type);
        return attribute != null
                && (attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW
                        || attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_NOT_SUPPORTED);
    }

    public static void markRollbackOnly() {
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (isActive() && resource instanceof ResourceHolderSupport holder) {
                holder.setRollbackOnly();
            }
        }
    }

    /**
     * With JDBC, the mark is on the resource. JPA keeps it in its own transaction, where only the status can read it.
     */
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
        } catch (NoTransactionException programmaticTransaction) {
            return false;
        }
    }
}
