package dev.resilience.internal.failures;

import dev.resilience.core.spi.Causes;
import dev.resilience.internal.support.TypeMatcher;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognizes a healthy database's answers to a bad request: an integrity violation, and "no such row". */
public final class DataErrors {
    private static final TypeMatcher INTEGRITY_VIOLATION = new TypeMatcher(
            "org.springframework.dao.DataIntegrityViolationException",
            "java.sql.SQLIntegrityConstraintViolationException",
            "java.sql.SQLDataException",
            "io.r2dbc.spi.R2dbcDataIntegrityViolationException",
            "jakarta.persistence.EntityExistsException",
            "org.hibernate.exception.ConstraintViolationException",
            "org.hibernate.exception.DataException",
            "org.hibernate.PropertyValueException");

    private static final TypeMatcher NO_SUCH_ROW = new TypeMatcher(
            "org.springframework.dao.EmptyResultDataAccessException",
            "org.springframework.orm.ObjectRetrievalFailureException",
            "jakarta.persistence.EntityNotFoundException",
            "jakarta.persistence.NoResultException",
            "org.hibernate.ObjectNotFoundException");

    private static final TypeMatcher JDBC = new TypeMatcher("java.sql.SQLException");
    private static final TypeMatcher R2DBC = new TypeMatcher("io.r2dbc.spi.R2dbcException");

    /** These exact classes only wrap what a driver or a validator threw, where nothing has translated it. */
    private static final Set<String> WRAPPERS = Set.of(
            "org.apache.ibatis.exceptions.PersistenceException",
            "org.apache.ibatis.executor.BatchExecutorException",
            "org.mybatis.spring.MyBatisSystemException",
            "jakarta.persistence.PersistenceException",
            "jakarta.persistence.RollbackException",
            "org.springframework.orm.jpa.JpaSystemException",
            "org.springframework.transaction.TransactionSystemException");

    /**
     * How many stack frames are searched for {@code orElseThrow}. A supplier's lambda, and one or two of the
     * application's factory methods, may come before it.
     */
    private static final int FRAMES_TO_OPTIONAL = 4;

    /** These wrap whatever went wrong while a connection was borrowed. */
    private static final TypeMatcher NO_CONNECTION = new TypeMatcher(
            "org.springframework.transaction.CannotCreateTransactionException",
            "org.springframework.dao.DataAccessResourceFailureException");

    private DataErrors() {}

    /** Whether a data access library has only wrapped this exception around its cause. */
    public static boolean isWrapper(Throwable error) {
        return WRAPPERS.contains(error.getClass().getName()) || NO_CONNECTION.matchesInstance(error);
    }

    /** Whether a driver's or a data access library's exception is due to the request, and not to the database. */
    public static boolean isBadRequest(Throwable error) {
        return INTEGRITY_VIOLATION.matchesInstance(error)
                || NO_SUCH_ROW.matchesInstance(error)
                || (error instanceof NoSuchElementException && isEmptyResult(error))
                || rejectsData(sqlState(error));
    }

    /**
     * Returns the SQLSTATE of a JDBC or R2DBC exception, or null. It loads a library's class only for its exceptions.
     */
    static @Nullable String sqlState(Throwable error) {
        if (JDBC.matchesInstance(error)) {
            return SqlExceptions.sqlState(error);
        }
        return R2DBC.matchesInstance(error) ? R2dbcExceptions.sqlState(error) : null;
    }

    /** The exception without the wrappers of persistence libraries. An application's own wrapper stays. */
    static Throwable unwrap(Throwable error) {
        return Causes.chain(error).stream()
                .filter(each -> !WRAPPERS.contains(each.getClass().getName()))
                .findFirst()
                .orElse(error);
    }

    /** The SQL standard's class 22 is "data exception", and 23 is "integrity constraint violation". */
    private static boolean rejectsData(@Nullable String sqlState) {
        return sqlState != null && (sqlState.startsWith("22") || sqlState.startsWith("23"));
    }

    /** An iterator at its end and an exhausted object pool throw the same type, and those are failures. */
    private static boolean isEmptyResult(Throwable error) {
        return "No value present".equals(error.getMessage())
                || Stream.of(error.getStackTrace())
                        .limit(FRAMES_TO_OPTIONAL)
                        .anyMatch(frame -> (frame.getClassName().startsWith("java.util.Optional")
                                        && frame.getMethodName().equals("orElseThrow"))
                                || frame.getClassName().startsWith("reactor.core.publisher.MonoSingle"));
    }
}
