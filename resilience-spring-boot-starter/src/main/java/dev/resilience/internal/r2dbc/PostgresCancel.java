package dev.resilience.internal.r2dbc;

import io.r2dbc.postgresql.api.PostgresqlConnection;
import io.r2dbc.spi.Connection;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** R2DBC has no standard way to cancel a statement, but PostgreSQL's driver has its own. */
final class PostgresCancel {
    private PostgresCancel() {}

    /** The result completes once the server has acted on the request. It is null for another driver's connection. */
    static @Nullable Mono<Void> of(Connection physical) {
        return physical instanceof PostgresqlConnection postgres ? Mono.defer(postgres::cancelRequest) : null;
    }
}
