package dev.resilience.shop;

import dev.resilience.testing.ThrowawayPostgres;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.ActiveProfiles;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

@ActiveProfiles("postgres")
@DirtiesContext
class ShopOnPostgresTest extends ShopContract {
    @RegisterExtension
    static final ThrowawayPostgres postgres = new ThrowawayPostgres();

    @DynamicPropertySource
    static void database(DynamicPropertyRegistry settings) {
        settings.add("spring.datasource.url", postgres::url);
        // The database stops before the shop does, and the shop would wait 30 s for a job that needs a connection.
        settings.add("spring.lifecycle.timeout-per-shutdown-phase", () -> "100ms");
    }
}
