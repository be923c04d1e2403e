package dev.resilience.internal.overload;

import static dev.resilience.internal.overload.Queues.awaitWaiters;
import static dev.resilience.internal.overload.Queues.onNewThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.Entities;
import dev.resilience.Server;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Traffic;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.PersistenceContext;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.support.OpenEntityManagerInViewInterceptor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Under open-in-view a request keeps its first connection to its end. Tomcat, Hibernate and a pool of two, on a manual clock. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class OpenInViewTest {
    /** Long enough for a queue to stand, whatever earlier tests held a connection for, and less than the pool's timeout. */
    private static final Duration LONG_WAIT = Duration.ofSeconds(25);

    private static Server server;
    private static JdbcTemplate jdbc;
    private static Engine engine;
    private static volatile Runnable afterWrite;
    private static volatile CompletableFuture<String> lateReply;
    private static final List<Connection> taken = new CopyOnWriteArrayList<>();

    static class Jpa {
        @Bean
        LocalContainerEntityManagerFactoryBean entities(DataSource source) {
            return Entities.on(source);
        }

        @Bean
        JpaTransactionManager transactionManager(@Qualifier("entities") EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }

        @Bean
        WebMvcConfigurer openInView(@Qualifier("entities") EntityManagerFactory factory) {
            var interceptor = new OpenEntityManagerInViewInterceptor();
            interceptor.setEntityManagerFactory(factory);
            return new WebMvcConfigurer() {
                @Override
                public void addInterceptors(InterceptorRegistry registry) {
                    registry.addWebRequestInterceptor(interceptor);
                }
            };
        }
    }

    @EnableAsync
    static class Background {}

    static class Features {
        @PersistenceContext
        EntityManager entities;

        @Degradable(name = "catalog", priority = Priority.P2)
        @Transactional(readOnly = true)
        public String read() {
            return (String) entities.createNativeQuery("select 'read'").getSingleResult();
        }

        @Async
        public void writeLater() {
            jdbc.update("insert into line values ('later')");
        }

        @Degradable(name = "order", priority = Priority.P0)
        @Transactional
        public void order(Runnable nested) {
            entities.createNativeQuery("insert into line values ('order')").executeUpdate();
            nested.run();
        }

        @Degradable(name = "audit", priority = Priority.P3)
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void audit() {
            entities.createNativeQuery("insert into line values ('audit')").executeUpdate();
        }
    }

    @RestController
    static class Pages {
        private final Features features;

        Pages(Features features) {
            this.features = features;
        }

        @GetMapping("/read")
        String read() {
            return features.read();
        }

        @GetMapping("/order")
        String order() {
            features.read();
            features.order(features::audit);
            return features.read();
        }

        @GetMapping("/order-then-audit")
        String orderThenAudit() {
            features.order(() -> {});
            afterWrite.run();
            features.order(features::audit);
            return features.read();
        }

        @GetMapping("/write-then-read")
        String writeThenRead() {
            write();
            return features.read();
        }

        @GetMapping("/write-then-dispatch")
        CompletableFuture<ModelAndView> writeThenDispatch() {
            write();
            return CompletableFuture.completedFuture(new ModelAndView("forward:/read"));
        }

        @GetMapping("/submit")
        @Degradable(name = "submit", priority = Priority.P2)
        void submit() {
            features.writeLater();
        }

        @GetMapping("/never")
        DeferredResult<String> never() {
            features.order(() -> {});
            return new DeferredResult<>(1L);
        }

        @GetMapping("/read-then-wait")
        CompletableFuture<String> readThenWait() {
            features.read();
            lateReply = new CompletableFuture<>();
            return lateReply;
        }

        private static void write() {
            jdbc.update("insert into line values ('plain')");
            afterWrite.run();
        }
    }

    private static Server start(int threads) {
        return new Server(
                WebApplicationType.SERVLET,
                List.of(ManualTime.class, Jpa.class, Background.class, Features.class, Pages.class),
                "spring.datasource.hikari.maximum-pool-size=2",
                "server.tomcat.threads.min-spare=1",
                "server.tomcat.threads.max=" + threads);
    }

    @BeforeAll
    static void start() {
        server = start(50);
        engine = server.bean(Engine.class);
        jdbc = server.bean(JdbcTemplate.class);
        jdbc.execute("create table line(kind varchar)");
        // The gate learns here that these requests borrow twice.
        assertThat(server.get("/order").body()).isEqualTo("read");
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @BeforeEach
    void reset() {
        server.bean(ManualTime.class).advance(Duration.ofMinutes(1));
        jdbc.update("delete from line");
    }

    /** Whatever happened, no permit is lost, and none is gained. */
    @AfterEach
    void checkPermits() throws SQLException {
        giveBack();
        take(server, 2);
        CompletableFuture<HttpResponse<String>> third = send("/read");
        awaitWaiters(engine, 1);
        giveBack();
        assertThat(third.join().body()).isEqualTo("read");
    }

    private static void take(Server from, int connections) {
        for (int i = 0; i < connections; i++) {
            taken.add(onNewThread(() -> DataSourceUtils.getConnection(from.bean(DataSource.class)))
                    .orTimeout(10, TimeUnit.SECONDS)
                    .join());
        }
    }

    private static void giveBack() throws SQLException {
        while (!taken.isEmpty()) {
            taken.remove(0).close();
        }
    }

    private static CompletableFuture<HttpResponse<String>> send(String path) {
        return onNewThread(() -> server.get(path));
    }

    private static List<String> lines() {
        return jdbc.queryForList("select kind from line", String.class);
    }

    @Test
    void requestsThatKeepOneConnectionAndBorrowAnotherAllEnd() throws SQLException {
        take(server, 2);
        var orders = Stream.generate(() -> send("/order")).limit(12).toList();
        awaitWaiters(engine, 12);
        giveBack();

        assertThat(orders).allSatisfy(reply -> assertThat(reply.join().body()).isEqualTo("read"));
        assertThat(lines()).hasSize(24);
    }

    @Test
    void aRequestThatIsRefusedHasWrittenNothing() throws SQLException {
        take(server, 2);
        CompletableFuture<HttpResponse<String>> order = send("/order");
        awaitWaiters(engine, 1);
        server.bean(ManualTime.class).advance(LONG_WAIT);

        assertThat(order.join().statusCode()).isEqualTo(429);
        giveBack();
        assertThat(lines()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"/order-then-audit, 1, 3", "/write-then-read, 2, 1", "/write-then-dispatch, 2, 1"})
    void aRequestThatHasWrittenWaitsForAFullPool(String path, int free, int lines) throws SQLException {
        afterWrite = () -> take(server, free);
        CompletableFuture<HttpResponse<String>> reply = send(path);
        awaitWaiters(engine, 1);
        server.bean(ManualTime.class).advance(LONG_WAIT);
        giveBack();

        assertThat(reply.join().body()).isEqualTo("read");
        assertThat(lines()).hasSize(lines);
    }

    @Test
    void anAsyncTaskIsNotRefusedInTheNameOfTheRequestThatSubmittedIt() throws SQLException {
        take(server, 2);
        assertThat(server.get("/submit").statusCode()).isEqualTo(200);
        awaitWaiters(engine, 1);
        server.bean(ManualTime.class).advance(LONG_WAIT);
        giveBack();

        await().until(() -> lines().equals(List.of("later")));
    }

    /** A second end would also give back the permit of its route again. */
    @Test
    void anAsynchronousRequestThatTimesOutEndsOnce() {
        Traffic.Lane lane = engine.traffic().lanes().get(Priority.P0.ordinal());
        long before = lane.count(Traffic.Result.FAILED);

        assertThat(server.get("/never").statusCode()).isEqualTo(503);
        await().during(Duration.ofMillis(200)).until(() -> lane.count(Traffic.Result.FAILED) == before + 1);
    }

    @Test
    void theConnectionOfAnAsynchronousRequestGivesTheNextOnItsThreadNoRank() throws SQLException {
        try (Server oneThread = start(1)) {
            CompletableFuture<HttpResponse<String>> first = onNewThread(() -> oneThread.get("/read-then-wait"));
            await().until(() -> lateReply != null);
            take(oneThread, 1);
            CompletableFuture<HttpResponse<String>> next = onNewThread(() -> oneThread.get("/read"));
            awaitWaiters(oneThread.bean(Engine.class), 1);
            oneThread.bean(ManualTime.class).advance(Duration.ofMillis(1100));
            giveBack();
            lateReply.complete("late");

            assertThat(next.join().statusCode()).isEqualTo(429);
            assertThat(first.join().body()).isEqualTo("late");
        }
    }
}
