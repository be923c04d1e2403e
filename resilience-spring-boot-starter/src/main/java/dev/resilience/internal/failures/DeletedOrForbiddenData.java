package dev.resilience.internal.failures;

import dev.resilience.internal.support.TypeMatcher;
import java.util.NoSuchElementException;
import java.util.stream.Stream;

/**
 * Recognizes failures that say that data is deleted or forbidden. They still count as failures, but they also remove a
 * stale value.
 */
public final class DeletedOrForbiddenData {
    private static final TypeMatcher MISSING_OR_FORBIDDEN = new TypeMatcher(
            "java.io.FileNotFoundException",
            "java.nio.file.NoSuchFileException",
            "java.nio.file.AccessDeniedException",
            "java.lang.SecurityException",
            "org.springframework.dao.PermissionDeniedDataAccessException",
            "io.r2dbc.spi.R2dbcPermissionDeniedException");

    /** The SQL state with which PostgreSQL and Db2 answer after a REVOKE. */
    private static final String INSUFFICIENT_PRIVILEGE = "42501";

    private DeletedOrForbiddenData() {}

    public static boolean isReportedBy(Throwable error) {
        return MISSING_OR_FORBIDDEN.matchesInstance(error)
                || (error instanceof NoSuchElementException && !isFromPool(error))
                || INSUFFICIENT_PRIVILEGE.equals(DataErrors.sqlState(error));
    }

    /** Commons Pool, which Redis clients and DBCP use, throws this type when it is exhausted. That is an outage. */
    private static boolean isFromPool(Throwable error) {
        return Stream.of(error.getStackTrace())
                .limit(1)
                .anyMatch(frame -> frame.getClassName().matches("org\\.apache\\..*\\.pool2?\\..*"));
    }
}
