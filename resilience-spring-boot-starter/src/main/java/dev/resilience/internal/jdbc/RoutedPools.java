package dev.resilience.internal.jdbc;

import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import com.baomidou.dynamic.datasource.ds.ItemDataSource;
import com.baomidou.dynamic.datasource.tx.TransactionContext;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.SpringProxy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * The pools behind Spring's or dynamic-datasource's routing data source, which are often not beans. Such a data source
 * only chooses a target and borrows from it, so these two steps can run separately.
 */
final class RoutedPools {
    private static final String SPRING = "org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource";
    private static final String DYNAMIC = "com.baomidou.dynamic.datasource.ds.AbstractRoutingDataSource";

    private final Supplier<@Nullable DataSource> route;

    /** Adding a pool removes those that are closed. */
    private final Map<DataSource, PoolBorrower> borrowers = new ConcurrentHashMap<>();

    private RoutedPools(Supplier<@Nullable DataSource> route) {
        this.route = route;
    }

    /** Returns null for any other kind of data source, and for a subclass that overrides {@code getConnection}. */
    static @Nullable RoutedPools of(Object dataSource) {
        Method borrow = ClassUtils.getMethodIfAvailable(dataSource.getClass(), "getConnection");
        Class<?> lender = borrow == null ? Object.class : borrow.getDeclaringClass();
        if (lender.getName().equals(DYNAMIC)) {
            return Dynamic.of(dataSource);
        }
        Method choose = lender.getName().equals(SPRING)
                ? ReflectionUtils.findMethod(lender, "determineTargetDataSource")
                : null;
        if (choose == null) {
            return null;
        }
        ReflectionUtils.makeAccessible(choose); // It is protected.
        return new RoutedPools(() -> (DataSource) ReflectionUtils.invokeMethod(choose, dataSource));
    }

    boolean hasPools() {
        return !borrowers.isEmpty();
    }

    /**
     * Chooses the target of one borrow, on the borrower's thread. Returns null if the borrow must go through the
     * routing data source.
     */
    @Nullable
    DataSource choose() {
        return route.get();
    }

    /** Returns null if the target is not a pool, or if it is a bean, which has its own borrower. */
    @Nullable
    PoolBorrower borrowerOf(DataSource target) {
        PoolBorrower known = borrowers.get(target);
        PoolBorrower added = known != null || target instanceof SpringProxy ? null : PoolBorrower.of(target);
        if (added == null) {
            return known;
        }
        borrowers.values().removeIf(borrower -> borrower.pool.isClosed());
        return borrowers.computeIfAbsent(target, absent -> added);
    }

    private static final class Dynamic {
        static @Nullable RoutedPools of(Object dataSource) {
            return dataSource instanceof DynamicRoutingDataSource routing
                    ? new RoutedPools(() -> choose(routing))
                    : null;
        }

        private static @Nullable DataSource choose(DynamicRoutingDataSource routing) {
            if (StringUtils.hasLength(TransactionContext.getXID())) {
                return null; // Under @DSTransactional, it keeps the connections that it has lent.
            }
            DataSource target = routing.determineDataSource();
            return target.getClass() == ItemDataSource.class ? ((ItemDataSource) target).getDataSource() : target;
        }
    }
}
