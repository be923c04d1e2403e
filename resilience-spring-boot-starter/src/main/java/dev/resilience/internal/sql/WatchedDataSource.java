package dev.resilience.internal.sql;

import java.sql.SQLException;
import javax.sql.DataSource;

/** A data source whose statements the starter sees says that it wraps this type, also through others' wrappers. */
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
