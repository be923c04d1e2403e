package dev.resilience.internal.jdbc;

import java.sql.Connection;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Which code a thread is running, according to its stack trace. */
enum ThreadPosition {
    /** In a call that passes through one of this package's wrappers. */
    IN_WRAPPER,
    /** In a call that went to the driver directly, such as one on a LOB. */
    IN_DRIVER,
    ELSEWHERE;

    /** The first two parts of a class name, such as {@code org.postgresql.}, identify its driver. */
    private static final Pattern VENDOR = Pattern.compile("^(\\w+\\.\\w+\\.).*");

    private static final String GENERATED_WRAPPERS = ThreadPosition.class.getPackageName() + ".Forwarding";

    /** @param driver the driver's connection, or null if it is not known */
    static ThreadPosition of(Thread thread, @Nullable Connection driver) {
        String vendor = driver == null
                ? null
                : VENDOR.matcher(driver.getClass().getName()).replaceFirst("$1");
        ThreadPosition position = ELSEWHERE;
        for (StackTraceElement frame : thread.getStackTrace()) {
            String type = frame.getClassName();
            if (isWrapper(type)) {
                return IN_WRAPPER;
            }
            if (vendor != null && type.startsWith(vendor)) {
                position = IN_DRIVER;
            }
        }
        return position;
    }

    private static boolean isWrapper(String type) {
        return type.startsWith(GENERATED_WRAPPERS)
                || type.equals(ConnectionWatchdog.class.getName())
                || type.equals(JdbcWrapper.class.getName())
                || type.equals(WatchedResultSet.class.getName());
    }
}
