package dev.resilience.benchmarks.safety;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.zaxxer.hikari.HikariDataSource;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.testing.FaultyRelay;
import dev.resilience.testing.ThrowawayPostgres;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/**
 * {@code tools/benchmarks/run safety.RepeatedWrites}: inserts into PostgreSQL under a retry and a timeout, while connections
 * drop and the server restarts. A shorter second run, with {@code idempotent}, shows that these faults do repeat rows.
 */
public final class RepeatedWrites {
    private static final int THREADS = 8;
    private static final int CALLS_BETWEEN_RESTARTS = 2500;

    private RepeatedWrites() {}

    @EnableTransactionManagement(proxyTargetClass = true)
    static class Orders {
        @Retry(backoff = "10ms")
        @Timeout("200ms")
        @Transactional
        public Object inTransaction(Callable<?> work) throws Exception {
            return work.call();
        }

        @Retry(backoff = "10ms")
        @Timeout(value = "200ms", detach = true)
        @Transactional
        public Object detached(Callable<?> work) throws Exception {
            return work.call();
        }

        @Retry(backoff = "10ms")
        @Timeout("200ms")
        public Object inAutocommit(Callable<?> work) throws Exception {
            return work.call();
        }

        @Retry(backoff = "10ms", idempotent = true)
        @Timeout("200ms")
        @Transactional
        public Object idempotent(Callable<?> work) throws Exception {
            return work.call();
        }
    }

    private interface Way {
        Object call(Callable<?> work) throws Exception;
    }

    public static void main(String[] args) throws Exception {
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.OFF);
        ThrowawayPostgres postgres = new ThrowawayPostgres();
        try {
            postgres.start();
            try (FaultyRelay relay = new FaultyRelay(postgres.port());
                    AnnotationConfigApplicationContext app = start(relay)) {
                Orders orders = app.getBean(Orders.class);
                JdbcTemplate jdbc = new JdbcTemplate(app.getBean(DataSource.class));
                run(
                        "default",
                        20_000,
                        postgres,
                        relay,
                        jdbc,
                        orders::inTransaction,
                        orders::inAutocommit,
                        orders::detached);
                run("idempotent", 2_000, postgres, relay, jdbc, orders::idempotent);
            }
        } finally {
            postgres.stop();
        }
    }

    private static AnnotationConfigApplicationContext start(FaultyRelay relay) {
        AnnotationConfigApplicationContext app = new AnnotationConfigApplicationContext();
        app.registerBean(HikariDataSource.class, () -> {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(ThrowawayPostgres.urlAt(relay.port()));
            pool.setUsername("shop");
            return pool;
        });
        app.registerBean(JdbcTransactionManager.class, () -> new JdbcTransactionManager(app.getBean(DataSource.class)));
        app.register(Orders.class, ResilienceAutoConfiguration.class);
        app.refresh();
        return app;
    }

    private static void run(
            String name, int calls, ThrowawayPostgres postgres, FaultyRelay relay, JdbcTemplate jdbc, Way... ways)
            throws Exception {
        JdbcTemplate direct = new JdbcTemplate(new DriverManagerDataSource(postgres.url(), "shop", ""));
        direct.execute("drop table if exists orders; create table orders(id int)");
        AtomicInteger dropped = new AtomicInteger();
        AtomicInteger droppedAfterCommit = new AtomicInteger();
        relay.dropRequests(packet -> oneIn(300, dropped));
        relay.dropReplies(packet -> packet.contains("COMMIT") ? oneIn(50, droppedAfterCommit) : oneIn(150, dropped));

        boolean[] succeeded = new boolean[calls];
        AtomicInteger next = new AtomicInteger();
        AtomicInteger attempts = new AtomicInteger();
        AtomicInteger restarts = new AtomicInteger();
        AtomicInteger slow = new AtomicInteger();
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        List<Future<?>> callers = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            callers.add(threads.submit(() -> {
                for (int id = next.getAndIncrement(); id < calls; id = next.getAndIncrement()) {
                    if (id % CALLS_BETWEEN_RESTARTS == CALLS_BETWEEN_RESTARTS / 2) {
                        synchronized (postgres) {
                            postgres.restart(restarts.getAndIncrement() % 2 == 1);
                        }
                    }
                    int order = id;
                    succeeded[id] = succeeds(ways[id % ways.length], () -> {
                        attempts.incrementAndGet();
                        jdbc.update("insert into orders values (?)", order);
                        if (oneIn(50, slow)) {
                            Thread.sleep(ThreadLocalRandom.current().nextInt(180, 220));
                        }
                        return order;
                    });
                }
                return null;
            }));
        }
        threads.shutdown();
        for (Future<?> caller : callers) {
            caller.get();
        }

        int[] rows = new int[calls];
        direct.queryForList("select id from orders", int.class).forEach(id -> rows[id]++);
        System.out.printf(
                "%s: %d calls, %d inserts tried, %d of them ending near the deadline, %d restarts, %d connections"
                        + " dropped after COMMIT and %d elsewhere%n",
                name, calls, attempts.get(), slow.get(), restarts.get(), droppedAfterCommit.get(), dropped.get());
        System.out.printf(
                "  successes %d, without exactly one row %d; failures with a row %d; calls with two rows or more %d%n",
                IntStream.range(0, calls).filter(id -> succeeded[id]).count(),
                IntStream.range(0, calls)
                        .filter(id -> succeeded[id] && rows[id] != 1)
                        .count(),
                IntStream.range(0, calls)
                        .filter(id -> !succeeded[id] && rows[id] > 0)
                        .count(),
                IntStream.of(rows).filter(count -> count > 1).count());
    }

    private static boolean succeeds(Way way, Callable<?> work) {
        try {
            way.call(work);
            return true;
        } catch (Exception failure) {
            return false;
        }
    }

    private static boolean oneIn(int chances, AtomicInteger hits) {
        boolean hit = ThreadLocalRandom.current().nextInt(chances) == 0;
        hits.addAndGet(hit ? 1 : 0);
        return hit;
    }
}
