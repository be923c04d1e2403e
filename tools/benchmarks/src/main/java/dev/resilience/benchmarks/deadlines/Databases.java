package dev.resilience.benchmarks.deadlines;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import dev.resilience.testing.JdbcDriver;
import dev.resilience.testing.ThrowawayDatabase;
import dev.resilience.testing.ThrowawayMariaDb;
import dev.resilience.testing.ThrowawayPostgres;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** {@code tools/benchmarks/run deadlines.Databases [answered] [frozen]}; by default both. */
public final class Databases {
    private static final List<String> PARTS = List.of("answered", "frozen");
    private static final int THREADS = 10;
    private static final int CALLS = Integer.getInteger("calls", 50);
    private static final int TIMEOUT_MILLIS = 100;
    private static final int FROZEN_TIMEOUT_MILLIS = 500;

    private final AnnotationConfigApplicationContext context =
            new AnnotationConfigApplicationContext(ResilienceAutoConfiguration.class);
    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    private final Guard brief = timeout("brief", TIMEOUT_MILLIS);
    private final Guard frozen = timeout("frozen", FROZEN_TIMEOUT_MILLIS);

    private Databases() {}

    public static void main(String[] args) throws Exception {
        List<String> parts = args.length == 0 ? PARTS : List.of(args);
        if (!PARTS.containsAll(parts)) {
            throw new IllegalArgumentException("The parts are " + PARTS);
        }
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.OFF);
        Databases run = new Databases();
        try {
            run.on(new ThrowawayPostgres(), parts, JdbcDriver.PGJDBC);
            run.on(new ThrowawayMariaDb(), parts, JdbcDriver.CONNECTOR_J, JdbcDriver.MARIADB);
        } finally {
            run.threads.shutdownNow();
            run.context.close();
        }
    }

    private Guard timeout(String name, int millis) {
        Resilience resilience = context.getBean(Resilience.class);
        resilience.define(Kind.TIMEOUT, name, Map.of("duration", millis + "ms"));
        return resilience.guard(name);
    }

    private <T> T asBean(T object, Class<T> type) {
        return type.cast(context.getAutowireCapableBeanFactory().initializeBean(object, type.getSimpleName()));
    }

    private static HikariDataSource hikari(String url) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setUsername("shop");
        return pool;
    }

    private void on(ThrowawayDatabase server, List<String> parts, JdbcDriver... drivers) throws Exception {
        try {
            server.start();
            for (JdbcDriver driver : drivers) {
                try (HikariDataSource hikari = hikari(driver.url(server.port()));
                        DruidDataSource druid = new DruidDataSource()) {
                    druid.setUrl(driver.url(server.port()));
                    druid.setUsername("shop");
                    druid.setMaxActive(THREADS);
                    druid.setMaxWait(30_000);
                    for (DataSource pool : List.<DataSource>of(hikari, druid)) {
                        System.out.println(driver + " behind " + pool.getClass().getSimpleName());
                        DataSource source = asBean(pool, DataSource.class);
                        if (parts.contains("answered")) {
                            answered(source, driver, server);
                        }
                        if (parts.contains("frozen")) {
                            frozen(source, server);
                        }
                    }
                }
            }
        } finally {
            server.stop();
        }
    }

    /** The query waits for a lock. With sleep(), MariaDB itself can stall for 2 s when several are cancelled at once. */
    private void answered(DataSource source, JdbcDriver driver, ThrowawayDatabase server) throws Exception {
        String lock = driver == JdbcDriver.PGJDBC ? "select pg_advisory_lock(1)" : "select get_lock('held', 60)";
        try (Connection holder = DriverManager.getConnection(driver.url(server.port()), "shop", "");
                PreparedStatement statement = holder.prepareStatement(lock)) {
            statement.execute();
            answered(source, lock);
        }
    }

    /** The first round warms the JVM up. Each call pauses first, so that the deadlines do not all fall together. */
    private void answered(DataSource source, String blockedQuery) throws Exception {
        JdbcTemplate jdbc = new JdbcTemplate(source);
        double[] late = {};
        for (int round = 0; round < 2; round++) {
            late = inParallel(round == 0 ? CALLS / 2 : CALLS, () -> {
                Thread.sleep(ThreadLocalRandom.current().nextInt(50));
                return lateness(brief, TIMEOUT_MILLIS, () -> jdbc.queryForList(blockedQuery));
            });
        }
        System.out.printf(
                "  cancel answered, ms late in %d calls: p50 %.1f, p99 %.1f, most %.1f%n",
                late.length, late[late.length / 2], late[late.length * 99 / 100 - 1], late[late.length - 1]);
    }

    private void frozen(DataSource source, ThrowawayDatabase server) throws Exception {
        JdbcTemplate jdbc = new JdbcTemplate(source);
        TransactionTemplate transactions =
                new TransactionTemplate(asBean(new JdbcTransactionManager(source), JdbcTransactionManager.class));
        jdbc.execute("create table if not exists line(id int)");
        CyclicBarrier freeze = new CyclicBarrier(
                THREADS,
                () -> unchecked(() -> {
                    server.freeze();
                    return "";
                }));
        for (String point : List.of("an idle pool", "a statement", "a rollback", "a read-only commit")) {
            CyclicBarrier full = new CyclicBarrier(THREADS);
            inParallel(
                    1,
                    () -> transactions.execute(status -> (double) unchecked(() -> full.await(30, TimeUnit.SECONDS))));
            Thread.sleep(600); // HikariCP validates a connection that has been idle for 500 ms.
            Callable<?> work = point.equals("an idle pool")
                    ? () -> freeze.await() + "" + jdbc.queryForList("select 1")
                    : () -> transactions.execute(status -> {
                        jdbc.queryForList("select * from line");
                        unchecked(freeze::await);
                        if (point.equals("a rollback")) {
                            status.setRollbackOnly();
                        }
                        return point.equals("a statement") ? jdbc.queryForList("select 1") : "";
                    });
            double[] late = inParallel(1, () -> lateness(frozen, FROZEN_TIMEOUT_MILLIS, work));
            server.thaw();
            System.out.printf("  frozen in %s, most ms late of %d calls: %.0f%n", point, THREADS, late[THREADS - 1]);
        }
    }

    private static <T> T unchecked(Callable<T> work) {
        try {
            return work.call();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    private static double lateness(Guard timeout, int millis, Callable<?> work) throws Exception {
        long start = System.nanoTime();
        try {
            timeout.call(work::call);
        } catch (DeadlineExceededException expected) {
            return (System.nanoTime() - start) / 1e6 - millis;
        }
        throw new IllegalStateException("The call did not time out");
    }

    /** Returns the sorted results of that many calls on each thread. */
    private double[] inParallel(int calls, Callable<Double> call) throws Exception {
        double[] all = new double[THREADS * calls];
        List<Future<?>> running = new ArrayList<>();
        for (int thread = 0; thread < THREADS; thread++) {
            int first = thread * calls;
            running.add(threads.submit(() -> {
                for (int i = 0; i < calls; i++) {
                    all[first + i] = unchecked(call);
                }
            }));
        }
        for (Future<?> each : running) {
            each.get();
        }
        Arrays.sort(all);
        return all;
    }
}
