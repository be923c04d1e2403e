package dev.resilience.internal.transaction;

import dev.resilience.core.spi.Call;
import dev.resilience.internal.sql.WatchedDataSource;
import dev.resilience.internal.support.Repeatability;
import java.util.HashMap;
import java.util.Map;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The transaction that was already open when a retried call began. An attempt may be repeated only if it certainly did
 * not use this transaction. Statements that were sent are in the call's write log, so this class covers the changes
 * that are not sent yet.
 */
final class CallersTransaction implements Repeatability {
    private final Map<Object, Object> resources = new HashMap<>(TransactionSynchronizationManager.getResourceMap());
    private final int synchronizations = synchronizations();
    private final Call call;
    private final long entityManagerUses;

    private CallersTransaction(Call call) {
        this.call = call;
        this.entityManagerUses = entityManagerUses();
    }

    static Repeatability around(Call call, boolean suspended) {
        if (!Transactions.isActive()) {
            return ALWAYS;
        }
        if (suspended) {
            return Transactions.isRollbackOnly() ? NEVER : ALWAYS;
        }
        // The later attempts of a future or a publisher run on other threads, outside the transaction.
        return call.holdsThread() ? new CallersTransaction(call) : NEVER;
    }

    @Override
    public boolean holds() {
        return !Transactions.isRollbackOnly()
                && resources.equals(TransactionSynchronizationManager.getResourceMap())
                && synchronizations == synchronizations()
                && entityManagerUses == entityManagerUses()
                && TransactionResources.allUseJdbc()
                && resources.entrySet().stream().allMatch(each -> isObservable(each.getKey(), each.getValue()));
    }

    private boolean isObservable(Object key, Object resource) {
        return switch (TransactionResources.kindOf(resource)) {
            case TransactionResources.CONNECTION -> WatchedDataSource.is(key);
            case TransactionResources.ENTITY_MANAGER ->
                PersistenceContexts.canCountUses() && !PersistenceContexts.managesAny(resource, call.arguments());
            default -> true;
        };
    }

    private static int synchronizations() {
        return TransactionSynchronizationManager.getSynchronizations().size();
    }

    private long entityManagerUses() {
        return resources.values().stream()
                .filter(resource -> TransactionResources.kindOf(resource).equals(TransactionResources.ENTITY_MANAGER))
                .mapToLong(resource -> PersistenceContexts.uses(resource))
                .sum();
    }
}
