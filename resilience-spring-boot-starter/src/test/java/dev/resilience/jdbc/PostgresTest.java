package dev.resilience.jdbc;

import dev.resilience.testing.ThrowawayPostgres;
import org.junit.jupiter.api.extension.RegisterExtension;

class PostgresTest extends DatabaseContract {
    @RegisterExtension
    static final ThrowawayPostgres postgres = new ThrowawayPostgres();

    @Override
    String url() {
        return postgres.url();
    }

    @Override
    String endlessQuery() {
        return "select 1 from pg_sleep(600)";
    }
}
