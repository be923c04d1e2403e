package dev.resilience.internal.r2dbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Engine;
import dev.resilience.internal.overload.Queues;
import dev.resilience.testing.ThrowawayPostgres;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.postgresql.PostgresqlConnectionConfiguration;
import io.r2dbc.postgresql.PostgresqlConnectionFactory;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.R2dbcTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.r2dbc.core.DatabaseClient;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** The gate in front of a real pool of one connection, which the test holds. */
@org.junit.jupiter.api.Timeout(value = 30, threadMode = org.junit.jupiter.api.Timeout.ThreadMode.SEPARATE_THREAD)
class GatedPoolTest {
    @RegisterExtension
    static final ThrowawayPostgres postgres = new ThrowawayPostgres();

    private final List<String> served = new CopyOnWriteArrayList<>();
    private ConnectionPool pool;
    private Features features;
    private DatabaseClient client;
    private ManualTime clock;
    private Engine engine;
    private Connection held;

    static class Features {
        @Degradable(name = "pay", priority = Priority.P0)
        public Mono<String> pay(Mono<String> work) {
            return work;
        }

        @Degradable(name = "reviews", priority = Priority.P2, fallback = "none")
        public Mono<String> reviews(Mono<String> work) {
            return work;
        }

        public Mono<String> none(Mono<String> work, Throwable cause) {
            return Mono.just(cause.getClass().getSimpleName());
        }
    }

    private void run(Runnable test) {
        var driver = new PostgresqlConnectionFactory(PostgresqlConnectionConfiguration.builder()
                .host("127.0.0.1")
                .port(postgres.port())
                .username("shop")
                .database("postgres")
                .build());
        Apps.with(Features.class)
                .withBean(
                        ConnectionPool.class,
                        () -> new ConnectionPool(ConnectionPoolConfiguration.builder(driver)
                                .initialSize(1)
                                .maxSize(1)
                                .maxAcquireTime(Duration.ofSeconds(20))
                                .build()),
                        definition -> definition.setDestroyMethodName("dispose"))
                .run(context -> {
                    pool = context.getBean(ConnectionPool.class);
                    features = context.getBean(Features.class);
                    clock = context.getBean(ManualTime.class);
                    engine = context.getBean(Engine.class);
                    client = DatabaseClient.create(pool);
                    held = pool.create().block();
                    test.run();
                });
    }

    private Mono<String> noting(String text) {
        return client.inConnection(connection -> Mono.just(text).doOnNext(served::add));
    }

    @Test
    void waitersAreServedByPriorityAndOneThatIsCancelledLeavesNothingBehind() {
        run(() -> {
            CompletableFuture<String> low = features.reviews(noting("P2")).toFuture();
            Disposable cancelled = features.pay(noting("cancelled")).subscribe();
            CompletableFuture<String> high = features.pay(noting("P0")).toFuture();
            Queues.awaitWaiters(engine, 3);
            cancelled.dispose();
            Queues.awaitWaiters(engine, 2);
            Mono.from(held.close()).block();
            CompletableFuture.allOf(low, high).join();

            assertThat(served).containsExactly("P0", "P2");
            assertThat(features.pay(noting("later")).block()).isEqualTo("later");
        });
    }

    /** A transaction manager never closes the connection of a transaction that was cancelled as it began. */
    @Test
    void aConnectionThatThePoolTakesBackOnALateCancelFreesItsPermit() {
        run(() -> {
            Mono.from(held.close()).block();
            CompletableFuture<Connection> delivered = new CompletableFuture<>();
            Disposable beginning = pool.create()
                    .flatMap(connection -> Mono.never().doOnSubscribe(begun -> delivered.complete(connection)))
                    .subscribe();
            delivered.join();
            beginning.dispose();

            assertThat(features.pay(noting("later")).block()).isEqualTo("later");
        });
    }

    @Test
    void aStandingQueueSendsAFeatureToItsFallbackAndOtherWorkWaitsForThePoolsTimeout() {
        run(() -> {
            CompletableFuture<String> low = features.reviews(noting("P2")).toFuture();
            CompletableFuture<String> unranked = noting("none").toFuture();
            Queues.awaitWaiters(engine, 2);
            clock.advance(Duration.ofMillis(1100));
            assertThat(low.join()).isEqualTo("OverloadedException");
            assertThat(unranked).isNotDone();
            clock.advance(Duration.ofSeconds(20));

            assertThatThrownBy(unranked::join).hasRootCauseInstanceOf(R2dbcTimeoutException.class);
            Mono.from(held.close()).block();
        });
    }
}
