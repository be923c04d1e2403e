package dev.resilience.internal.jdbc;

import dev.resilience.testing.ThrowawayPostgres;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;

class PostgresTest {
    /** As an extension it would start again for each nested class. */
    private static final ThrowawayPostgres postgres = new ThrowawayPostgres();

    @BeforeAll
    static void start() throws Exception {
        postgres.start();
    }

    @AfterAll
    static void stop() throws Exception {
        postgres.stop();
    }

    @Nested
    class Statements extends StatementsContract {
        @Override
        String url() {
            return postgres.url();
        }

        @Override
        String endlessQuery() {
            return "select 1 from pg_sleep(600)";
        }
    }

    @Nested
    class Writes extends WritesContract {
        @Override
        String url() {
            return postgres.url();
        }
    }

    @Nested
    class Commits extends CommitsContract {
        @Override
        String url() {
            return postgres.url();
        }
    }
}
