package dev.resilience.internal.failures;

import static dev.resilience.internal.failures.Verdicts.Verdict.FAILURE;
import static dev.resilience.internal.failures.Verdicts.Verdict.PASSED_ON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.BusinessError;
import dev.resilience.annotation.Retry;
import dev.resilience.internal.failures.Verdicts.Guarded;
import io.grpc.Status;
import io.r2dbc.spi.R2dbcBadGrammarException;
import io.r2dbc.spi.R2dbcDataIntegrityViolationException;
import io.r2dbc.spi.R2dbcNonTransientResourceException;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import jakarta.persistence.RollbackException;
import jakarta.validation.ConstraintViolationException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.hibernate.Hibernate;
import org.hibernate.SessionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.mybatis.spring.SqlSessionTemplate;
import org.mybatis.spring.transaction.SpringManagedTransactionFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.transaction.TransactionSystemException;
import reactor.core.publisher.Mono;

class BadRequestsTest {
    private final DataSource database = new DriverManagerDataSource("jdbc:h2:mem:bad-requests;DB_CLOSE_DELAY=-1");
    private final JdbcTemplate jdbc = new JdbcTemplate(database);

    @BeforeEach
    void createTable() {
        jdbc.execute("create table member (name varchar(5) primary key); insert into member values ('ann')");
    }

    @AfterEach
    void dropDatabase() {
        jdbc.execute("drop all objects");
    }

    private static void assertAll(Verdicts.Verdict expected, Callable<?>... works) {
        Apps.with(Guarded.class).run(context -> {
            for (int i = 0; i < works.length; i++) {
                assertThat(Verdicts.of(context, works[i])).as("case %d", i).isEqualTo(expected);
            }
        });
    }

    private static Callable<?> throwing(Exception error) {
        return () -> {
            throw error;
        };
    }

    @Test
    void anIntegrityViolationOrAMissingRowUnderJdbcIsABusinessError() {
        assertAll(
                PASSED_ON,
                () -> jdbc.update("insert into member values ('ann')"),
                () -> jdbc.update("insert into member values (null)"),
                () -> jdbc.update("insert into member values ('far too long')"),
                () -> jdbc.queryForObject("select name from member where name = 'bob'", String.class),
                () -> {
                    try (Connection connection = database.getConnection();
                            Statement statement = connection.createStatement()) {
                        statement.addBatch("insert into member values ('ann')");
                        return statement.executeBatch();
                    }
                },
                throwing(new SQLException("PostgreSQL's driver uses no subclass", "23505")));
    }

    interface Members {
        @Insert("insert into member values (#{name})")
        int add(String name);
    }

    @Test
    void aDuplicateUnderMyBatisIsABusinessErrorWithOrWithoutSpringsTranslation() {
        Configuration configuration =
                new Configuration(new Environment("test", new SpringManagedTransactionFactory(), database));
        configuration.addMapper(Members.class);
        SqlSessionFactory sessions = new SqlSessionFactoryBuilder().build(configuration);
        assertAll(
                PASSED_ON,
                () -> new SqlSessionTemplate(sessions).getMapper(Members.class).add("ann"),
                () -> {
                    try (SqlSession session = sessions.openSession()) {
                        return session.getMapper(Members.class).add("ann");
                    }
                });
    }

    @Entity(name = "member")
    public static class Member {
        @Id
        String name = "ann";
    }

    @Test
    void aDuplicateOrAMissingRowUnderJpaIsABusinessErrorAlsoAtCommit() {
        org.hibernate.cfg.Configuration configuration = new org.hibernate.cfg.Configuration();
        configuration
                .addAnnotatedClass(Member.class)
                .getProperties()
                .put("jakarta.persistence.nonJtaDataSource", database);
        try (SessionFactory factory = configuration.buildSessionFactory()) {
            assertAll(
                    PASSED_ON,
                    inTransaction(factory, entities -> entities.persist(new Member())),
                    inTransaction(
                            factory, entities -> Hibernate.initialize(entities.getReference(Member.class, "bob"))),
                    inTransaction(
                            factory,
                            entities -> entities.createQuery("from member where name = 'bob'", Member.class)
                                    .getSingleResult()),
                    throwing(new TransactionSystemException(
                            "commit", new RollbackException(new ConstraintViolationException(Set.of())))));
        }
    }

    private static Callable<?> inTransaction(SessionFactory factory, Consumer<EntityManager> work) {
        return () -> {
            factory.inTransaction(work);
            return true;
        };
    }

    @Test
    void anIntegrityViolationUnderR2dbcIsABusinessError() {
        assertAll(
                PASSED_ON,
                throwing(new R2dbcDataIntegrityViolationException()),
                throwing(new R2dbcBadGrammarException("value too long", "22001")));
    }

    @Test
    void anEmptyOptionalIsABusinessErrorButOtherMissingElementsAreFailures() {
        assertAll(
                PASSED_ON,
                () -> Optional.empty().orElseThrow(),
                () -> OptionalInt.empty().getAsInt(),
                () -> Optional.empty().orElseThrow(() -> new NoSuchElementException("order 7")),
                () -> Mono.empty().hide().single().block());
        assertAll(
                FAILURE,
                () -> new ArrayList<>().iterator().next(),
                throwing(new NoSuchElementException("Timeout waiting for idle object")));
    }

    @Test
    void aBrokenDatabaseOrQueryAndAWrappedViolationAreFailures() {
        assertAll(
                FAILURE,
                () -> jdbc.update("insert into nowhere values (1)"),
                () -> jdbc.queryForObject("select 1 union select 2", Integer.class),
                throwing(new SQLException("connection lost", "08006")),
                throwing(new RollbackException(new SQLException("connection lost", "08006"))),
                throwing(new R2dbcNonTransientResourceException("connection lost", "08006")),
                throwing(new IllegalStateException(new DuplicateKeyException("wrapped"))));
    }

    @Test
    void grpcsCodesForABadRequestAreBusinessErrors() {
        assertAll(
                PASSED_ON,
                throwing(Status.INVALID_ARGUMENT.asRuntimeException()),
                throwing(Status.NOT_FOUND.asException()),
                throwing(Status.ALREADY_EXISTS.asRuntimeException()),
                throwing(Status.FAILED_PRECONDITION.asRuntimeException()),
                throwing(Status.OUT_OF_RANGE.asRuntimeException()));
        assertAll(
                FAILURE,
                throwing(Status.UNAVAILABLE.asRuntimeException()),
                throwing(Status.DEADLINE_EXCEEDED.asException()),
                throwing(Status.RESOURCE_EXHAUSTED.asRuntimeException()),
                throwing(Status.UNAUTHENTICATED.asRuntimeException()));
    }

    @BusinessError
    static class SoldOut extends RuntimeException {
        SoldOut(Throwable cause) {
            super(cause);
        }
    }

    @Test
    void failOnOverrulesEveryRuleButIgnoreAndMatchesCauses() {
        Apps.with(Guarded.class)
                .withPropertyValues(
                        "resilience.circuit-breakers.guarded.fail-on=java.io.IOException,"
                                + DataAccessException.class.getName(),
                        "resilience.features.guarded.ignore=java.io.UncheckedIOException")
                .run(context -> {
                    assertThat(Verdicts.ofThrowing(context, new DuplicateKeyException("")))
                            .isEqualTo(FAILURE);
                    assertThat(Verdicts.ofThrowing(context, new SoldOut(new IOException())))
                            .isEqualTo(FAILURE);
                    assertThat(Verdicts.ofThrowing(context, new SoldOut(new ArithmeticException())))
                            .isEqualTo(PASSED_ON);
                    assertThat(Verdicts.ofThrowing(context, new UncheckedIOException(new IOException())))
                            .isEqualTo(PASSED_ON);
                });
    }

    static class Retried {
        @Retry(backoff = "0", retryOn = DuplicateKeyException.class)
        void named(List<String> log, RuntimeException error) {
            log.add("attempt");
            throw error;
        }

        @Retry(backoff = "0", retryOn = Exception.class)
        void catchAll(List<String> log, RuntimeException error) {
            log.add("attempt");
            throw error;
        }
    }

    @Test
    void retryOnOverrulesTheBuiltInRulesUnlessItIsACatchAll() {
        Apps.with(Retried.class).run(context -> {
            Retried retried = context.getBean(Retried.class);
            List<String> log = new ArrayList<>();
            assertThatThrownBy(() -> retried.named(log, new DuplicateKeyException("")))
                    .isInstanceOf(DuplicateKeyException.class);
            assertThat(log).hasSize(3);
            log.clear();
            assertThatThrownBy(() -> retried.catchAll(log, new AccessDeniedException("")))
                    .isInstanceOf(AccessDeniedException.class);
            assertThat(log).hasSize(1);
        });
    }
}
