package dev.resilience.internal.transaction;

import java.util.Set;
import org.springframework.transaction.support.ResourceHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * The kinds of resource that take part in this thread's transaction. They are matched by name, because each library is
 * optional.
 */
final class TransactionResources {
    static final String CONNECTION = "org.springframework.jdbc.datasource.ConnectionHolder";
    static final String ENTITY_MANAGER = "org.springframework.orm.jpa.EntityManagerHolder";
    private static final Set<String> ON_JDBC =
            Set.of(CONNECTION, ENTITY_MANAGER, "org.mybatis.spring.SqlSessionHolder");

    private TransactionResources() {}

    /** False if a broker or another kind of store takes part, whose writes the starter cannot see. */
    static boolean allUseJdbc() {
        for (Object resource :
                TransactionSynchronizationManager.getResourceMap().values()) {
            if (resource instanceof ResourceHolder && !ON_JDBC.contains(kindOf(resource))) {
                return false;
            }
        }
        return true;
    }

    static String kindOf(Object resource) {
        return resource.getClass().getName();
    }
}
