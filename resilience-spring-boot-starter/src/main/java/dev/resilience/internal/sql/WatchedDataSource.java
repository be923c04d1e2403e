package dev.resilience.internal.sql;

import java.sql.SQLException;
import javax.sql.DataSource;

/**
 * A marker type. If the starter sees a data source's statements, {@code isWrapperFor} returns true for this type, even
 * through the wrappers of other libraries.
 */
public final class WatchedDataSource {
    private WatchedDataSource() {}

    public static boolean is(Object candidate) {
        try {
            return candidate instanceof DataSource source && source.isWrapperFor(WatchedDataSource.class);
        } catch (SQLException | RuntimeException unanswered) {
            return false;
        }
    }
}
