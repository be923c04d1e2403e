package dev.resilience.internal.jdbc;

import static dev.resilience.internal.overload.Queues.onNewThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.alibaba.druid.pool.DruidDataSource;
import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import com.baomidou.dynamic.datasource.ds.ItemDataSource;
import com.zaxxer.hikari.HikariDataSource;
import dev.resilience.Entities;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.Deadline;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.internal.overload.Queues;
import dev.resilience.testing.FaultyRelay;
import dev.resilience.testing.JdbcDriver;
import dev.resilience.testing.ThrowawayDatabase;
import dev.resilience.testing.ThrowawayMariaDb;
import dev.resilience.testing.ThrowawayPostgres;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Deadlines in real time, on each driver behind each pool, while the server is slow, frozen, cut off or full. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SilentDatabasesTest {
    /** Twice the documented limit, to allow for a busy machine. A driver's or a pool's own timeouts are 5 s or more. */
    private static final Duration MAX_LATE = Duration.ofSeconds(3);

    private static final Duration COMMIT_WAIT = Duration.ofSeconds(2);

    /** More than the sockets' buffers hold, so that sending it blocks. */
    private static final String LARGE = "x".repeat(8_000_000);

    private final ThrowawayDatabase postgres = new ThrowawayPostgres().withTls();
    private final ThrowawayDatabase mariaDb = new ThrowawayMariaDb();
    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    private final List<AutoCloseable> opened = new CopyOnWriteArrayList<>();
    private final AtomicInteger ids = new AtomicInteger(1); // The entity has the id 1.
    private Engine engine;

    enum Pool {
        HIKARI,
        DRUID
    }

    /** Without a URL, the driver connects to one host in plain text. */
    record Pair(JdbcDriver driver, Pool pool, @Nullable String url) {
        Pair(JdbcDriver driver, Pool pool) {
            this(driver, pool, null);
        }

        String urlAt(int port) {
            return url == null ? driver.url(port) : url.replace("HOST", "127.0.0.1:" + port);
        }
    }

    /** Connector/J uses TLS by default. */
    static List<Pair> pairsWithTlsOrFailover() {
        return List.of(
                new Pair(JdbcDriver.PGJDBC, Pool.HIKARI, "jdbc:postgresql://HOST,HOST/postgres?sslmode=require"),
                new Pair(
                        JdbcDriver.CONNECTOR_J,
                        Pool.DRUID,
                        "jdbc:mysql://HOST/shop?sslMode=REQUIRED&autoReconnect=true"),
                new Pair(JdbcDriver.CONNECTOR_J, Pool.HIKARI, "jdbc:mysql://HOST,HOST/shop"),
                new Pair(JdbcDriver.CONNECTOR_J, Pool.DRUID, "jdbc:mysql:loadbalance://HOST,HOST/shop"),
                new Pair(JdbcDriver.CONNECTOR_J, Pool.HIKARI, "jdbc:mysql:replication://HOST,HOST/shop"),
                new Pair(JdbcDriver.MARIADB, Pool.HIKARI, "jdbc:mariadb:sequential://HOST,HOST/shop?sslMode=trust"),
                new Pair(JdbcDriver.MARIADB, Pool.DRUID, "jdbc:mariadb:replication://HOST,HOST/shop"));
    }

    static List<Pair> pairs() {
        return Stream.of(JdbcDriver.values())
                .flatMap(driver -> Stream.of(Pool.values()).map(pool -> new Pair(driver, pool)))
                .toList();
    }

    static Stream<Pair> pairsOnMariaDb() {
        return pairs().stream().filter(pair -> pair.driver != JdbcDriver.PGJDBC);
    }

    @BeforeAll
    void start() throws Exception {
        postgres.start();
        mariaDb.start();
        direct(JdbcDriver.PGJDBC).execute("create table line(id int)");
        direct(JdbcDriver.MARIADB).execute("create table line(id int)");
        TestPropertyValues.of("resilience.database.commit-wait=" + COMMIT_WAIT.toMillis() + "ms")
                .applyTo(context);
        context.register(ResilienceAutoConfiguration.class);
        context.refresh();
        engine = context.getBean(Engine.class);
        engine.overload().expectPriorities(); // Each pool gets its gate.
        Map.of("race", "20ms", "short", "300ms", "long", "4s", "retried", "4s")
                .forEach((name, time) -> engine.resilience().define(Kind.TIMEOUT, name, Map.of("duration", time)));
        engine.resilience().define(Kind.RETRY, "retried", Map.of("backoff", "0ms"));
    }

    @AfterEach
    void closePools() throws Exception {
        postgres.thaw();
        mariaDb.thaw();
        while (!opened.isEmpty()) {
            opened.remove(opened.size() - 1).close();
        }
    }

    @AfterAll
    void stop() throws Exception {
        context.close();
        postgres.stop();
        mariaDb.stop();
    }

    private ThrowawayDatabase serverOf(JdbcDriver driver) {
        return driver == JdbcDriver.PGJDBC ? postgres : mariaDb;
    }

    private JdbcTemplate direct(JdbcDriver driver) {
        return new JdbcTemplate(
                new DriverManagerDataSource(driver.url(serverOf(driver).port()), "shop", ""));
    }

    private Guard guard(String name) {
        return engine.resilience().guard(name);
    }

    private <T extends AutoCloseable> T open(T resource) {
        opened.add(resource);
        return resource;
    }

    @SuppressWarnings("unchecked")
    private <T> T asBean(T object) {
        return (T) context.getAutowireCapableBeanFactory()
                .initializeBean(object, UUID.randomUUID().toString());
    }

    /** A pool of one connection, as an application uses it. */
    private final class Client {
        final JdbcDriver driver;
        final DataSource pool;
        final DataSource source;
        final JdbcTemplate jdbc;
        final TransactionTemplate transactions;
        final int id = ids.incrementAndGet();
        final List<Integer> completions = new CopyOnWriteArrayList<>();

        Client(Pair pair) {
            this(pair, serverOf(pair.driver).port());
        }

        Client(Pair pair, int port) {
            driver = pair.driver;
            if (pair.pool == Pool.HIKARI) {
                HikariDataSource hikari = open(new HikariDataSource());
                hikari.setJdbcUrl(pair.urlAt(port));
                hikari.setUsername("shop");
                hikari.setMaximumPoolSize(1);
                pool = hikari;
            } else {
                DruidDataSource druid = open(new DruidDataSource());
                druid.setUrl(pair.urlAt(port));
                druid.setUsername("shop");
                druid.setInitialSize(1);
                druid.setMaxActive(1);
                druid.setValidationQuery("select 1");
                druid.setTestOnBorrow(true);
                pool = druid;
            }
            source = asBean(pool);
            jdbc = new JdbcTemplate(source);
            transactions = new TransactionTemplate(asBean(new JdbcTransactionManager(source)));
        }

        Connection physical() throws SQLException {
            try (Connection connection = pool.getConnection()) {
                return connection.unwrap(Connection.class);
            }
        }

        int one() {
            return jdbc.queryForObject("select 1", Integer.class);
        }

        int insert() {
            return jdbc.update("insert into line values (?)", id);
        }

        Object inTransaction(Callable<?> work) {
            return transactions.execute(status -> {
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCompletion(int status) {
                        completions.add(status);
                    }
                });
                try {
                    return work.call();
                } catch (RuntimeException e) {
                    throw e;
                } catch (Exception e) {
                    throw new IllegalStateException(e);
                }
            });
        }

        Object onConnection(ConnectionCallback<?> work) {
            return jdbc.execute(work);
        }

        /** Reads one row of a query that then stalls. Closing the rows reads the rest, except on PostgreSQL. */
        Object stream(Runnable afterFirstRow, boolean toTheEnd) {
            return inTransaction(() -> onConnection(connection -> {
                try (PreparedStatement statement = connection.prepareStatement(driver.slowRows())) {
                    statement.setFetchSize(driver.rowByRow());
                    try (ResultSet rows = statement.executeQuery()) {
                        assertThat(rows.next()).isTrue();
                        afterFirstRow.run();
                        while (toTheEnd && rows.next()) {
                            assertThat(rows.getString(1)).isNotEmpty();
                        }
                        return "read";
                    }
                }
            }));
        }
    }

    @ParameterizedTest
    @MethodSource({"pairs", "pairsWithTlsOrFailover"})
    void aServerThatAnswersTheCancelKeepsItsConnection(Pair pair) throws Exception {
        Client client = new Client(pair);
        Connection before = client.physical();
        List<Callable<?>> slow = new ArrayList<>(List.of(
                () -> client.jdbc.queryForList(pair.driver.sleep(60)),
                () -> client.inTransaction(
                        () -> client.insert() + "" + client.jdbc.queryForList(pair.driver.sleep(60))),
                () -> client.stream(() -> {}, true)));
        if (pair.driver != JdbcDriver.PGJDBC) {
            slow.add(() -> client.stream(() -> {}, false));
        }
        for (Callable<?> work : slow) {
            assertThatThrownBy(() -> guard("short").call(work::call)).isInstanceOf(DeadlineExceededException.class);
            assertThat(client.one()).isOne();
            assertThat(client.physical()).as("step " + slow.indexOf(work)).isSameAs(before);
        }
        assertThat(rowsOf(client)).isZero();
    }

    @ParameterizedTest
    @MethodSource("pairs")
    void aCancelNeverHitsTheNextStatement(Pair pair) {
        Client client = new Client(pair);
        Random random = new Random(14);
        client.one();
        for (int i = 0; i < 25; i++) {
            String aboutTheDeadline = pair.driver.sleep((16 + random.nextInt(10)) / 1000.0);
            guard("race").call(() -> client.jdbc.queryForList(aboutTheDeadline), timeout -> List.of());
            // MariaDB may answer a cancelled sleep with 1, and not with an error.
            assertThat(client.jdbc.queryForObject(pair.driver.sleep(0.01), String.class))
                    .isIn("", "0");
        }
    }

    private int rowsOf(Client client) {
        return direct(client.driver).queryForObject("select count(*) from line where id = ?", Integer.class, client.id);
    }

    /** Work that calls {@code silence} where the server is to stop answering. */
    private interface Work {
        Object run(Client client, Runnable silence) throws Exception;
    }

    private enum Ending {
        /** The connection was never handed out, so it is left to the pool. */
        NO_CONNECTION,
        ABORTED,
        UNKNOWN,
        COMMITTED
    }

    private record Point(String name, Ending ending, Work work) {}

    private static String after(Runnable silence) {
        silence.run();
        return "";
    }

    private final List<Point> points = List.of(
            new Point("the pool's start", Ending.NO_CONNECTION, (client, silence) -> after(silence) + client.one()),
            new Point("validation", Ending.NO_CONNECTION, (client, silence) -> after(silence) + client.one()),
            new Point(
                    "the start of a transaction",
                    Ending.ABORTED,
                    (client, silence) -> client.onConnection(connection -> {
                        silence.run();
                        connection.setAutoCommit(false);
                        return connection.createStatement().execute("select 1");
                    })),
            new Point(
                    "a statement",
                    Ending.ABORTED,
                    (client, silence) -> client.inTransaction(() -> client.insert() + after(silence) + client.one())),
            new Point(
                    "a statement under a lazy data source",
                    Ending.ABORTED,
                    (client, silence) -> new JdbcTemplate(asBean(new LazyConnectionDataSourceProxy(client.source)))
                            .execute((ConnectionCallback<?>) connection -> {
                                PreparedStatement statement = connection.prepareStatement("select 1");
                                return after(silence) + statement.execute();
                            })),
            new Point(
                    "a large statement",
                    Ending.ABORTED,
                    (client, silence) -> client.inTransaction(
                            () -> after(silence) + client.jdbc.queryForList("select length(?)", LARGE))),
            new Point(
                    "a query for metadata",
                    Ending.ABORTED,
                    (client, silence) -> client.onConnection(connection -> after(silence)
                            + connection
                                    .getMetaData()
                                    .getTables(null, null, "line", null)
                                    .next())),
            new Point(
                    "the driver's own connection",
                    Ending.ABORTED,
                    (client, silence) -> client.onConnection(connection -> after(silence)
                            + connection
                                    .unwrap(Connection.class)
                                    .createStatement()
                                    .execute("select 1"))),
            new Point("next()", Ending.ABORTED, (client, silence) -> client.stream(silence, true)),
            new Point("the rows' close()", Ending.ABORTED, (client, silence) -> client.stream(silence, false)),
            new Point("the connection's close()", Ending.ABORTED, (client, silence) -> {
                try (Connection connection = client.source.getConnection()) {
                    connection.setAutoCommit(false);
                    return connection.createStatement().execute("insert into line values (" + client.id + ")")
                            + after(silence);
                }
            }),
            new Point(
                    "a rollback",
                    Ending.ABORTED,
                    (client, silence) -> client.inTransaction(() -> {
                        throw new IllegalStateException(client.insert() + after(silence));
                    })),
            new Point(
                    "a read-only commit",
                    Ending.ABORTED,
                    (client, silence) -> client.inTransaction(
                            () -> client.jdbc.queryForList("select count(*) from line") + after(silence))),
            new Point(
                    "a write's commit",
                    Ending.UNKNOWN,
                    (client, silence) -> client.inTransaction(() -> client.insert() + after(silence))),
            new Point(
                    "a write in autocommit",
                    Ending.UNKNOWN,
                    (client, silence) -> client.onConnection(connection -> after(silence)
                            + connection.createStatement().execute("insert into line values (" + client.id + ")"))),
            new Point(
                    "the reset after a commit",
                    Ending.COMMITTED,
                    (client, silence) -> client.inTransaction(() -> {
                        DatabaseFixture.afterCommit(silence);
                        return client.insert();
                    })));

    /** One call during which the server stops answering, at one point. */
    private final class Trial {
        final Point point;
        final Pair pair;
        final Client client;
        final AtomicInteger attempts = new AtomicInteger();
        Connection physical;
        Object result;
        long deadline;
        Duration late;

        Trial(Point point, Pair pair, int port) {
            this.point = point;
            this.pair = pair;
            this.client = new Client(pair, port);
        }

        void prepare() throws SQLException {
            if (!point.equals(points.get(0))) {
                client.inTransaction(client::one);
                physical = client.physical();
            }
        }

        Object run(Runnable silence) {
            Guard.Task<Object, Exception> task = () -> {
                attempts.incrementAndGet();
                deadline = System.nanoTime() + Deadline.current().orElseThrow().remainingNanos();
                return point.work.run(client, silence);
            };
            try {
                result = point.ending == Ending.UNKNOWN
                        ? guard("retried").call(task, error -> "fallback")
                        : guard("long").call(task);
            } catch (Exception e) {
                result = e;
            }
            late = Duration.ofNanos(System.nanoTime() - deadline);
            return result;
        }

        void check() throws SQLException {
            boolean commit = point.name.equals("a write's commit");
            assertThat(late).isLessThan(commit ? COMMIT_WAIT.plus(MAX_LATE) : MAX_LATE);
            switch (point.ending) {
                case UNKNOWN -> {
                    assertThat(result).isInstanceOf(OutcomeUnknownException.class);
                    assertThat(attempts).hasValue(1);
                    assertThat(rowsOf(client)).isLessThan(2);
                }
                case COMMITTED -> assertThat(result).isEqualTo(1).isEqualTo(rowsOf(client));
                default -> {
                    assertThat(result).isInstanceOf(DeadlineExceededException.class);
                    assertThat(rowsOf(client)).isZero();
                }
            }
            if (commit) {
                assertThat(late).isGreaterThanOrEqualTo(COMMIT_WAIT.minusMillis(50));
                assertThat(client.completions).endsWith(TransactionSynchronization.STATUS_UNKNOWN);
            }
            if (point.ending == Ending.ABORTED || point.ending == Ending.UNKNOWN) {
                assertThat(physical.isClosed()).isTrue();
                assertThat(client.one()).as("the first query after recovery").isOne();
            }
        }
    }

    @TestFactory
    Stream<DynamicTest> aFrozenServerHoldsNoCaller() throws Throwable {
        return freezeAtEveryPoint(pairs());
    }

    @TestFactory
    Stream<DynamicTest> aFrozenServerHoldsNoCallerOverTlsOrWithSeveralHosts() throws Throwable {
        return freezeAtEveryPoint(pairsWithTlsOrFailover());
    }

    private Stream<DynamicTest> freezeAtEveryPoint(List<Pair> pairs) throws Throwable {
        return silenceAtEveryPoint(
                pairs,
                postgres.port(),
                mariaDb.port(),
                () -> {
                    postgres.freeze();
                    mariaDb.freeze();
                },
                () -> {
                    postgres.thaw();
                    mariaDb.thaw();
                });
    }

    @TestFactory
    Stream<DynamicTest> aNetworkThatSwallowsBytesHoldsNoCaller() throws Throwable {
        List<FaultyRelay> relays =
                List.of(open(new FaultyRelay(postgres.port())), open(new FaultyRelay(mariaDb.port())));
        return silenceAtEveryPoint(
                pairs(),
                relays.get(0).port(),
                relays.get(1).port(),
                () -> relays.forEach(FaultyRelay::swallow),
                () -> relays.forEach(FaultyRelay::resume));
    }

    /** All calls run at once, and wait at their points until the servers have been silenced. */
    private Stream<DynamicTest> silenceAtEveryPoint(
            List<Pair> pairs, int postgresPort, int mariaDbPort, Executable silence, Executable recover)
            throws Throwable {
        List<Trial> trials = new ArrayList<>();
        for (Point point : points) {
            for (Pair pair : pairs) {
                trials.add(new Trial(point, pair, pair.driver == JdbcDriver.PGJDBC ? postgresPort : mariaDbPort));
                trials.get(trials.size() - 1).prepare();
            }
        }
        Thread.sleep(600); // HikariCP validates a connection that has been idle for 500 ms.
        CountDownLatch arrived = new CountDownLatch(trials.size());
        CompletableFuture<Void> silent = new CompletableFuture<>();
        CompletableFuture<?>[] calls = trials.stream()
                .map(trial -> onNewThread(() -> trial.run(() -> {
                    arrived.countDown();
                    silent.join();
                })))
                .toArray(CompletableFuture<?>[]::new);
        try {
            assertThat(arrived.await(10, TimeUnit.SECONDS)).isTrue();
            silence.execute();
        } finally {
            silent.complete(null);
        }
        // A call that is still held then is released by the recovery, and fails its own check.
        CompletableFuture.allOf(calls)
                .completeOnTimeout(null, 12, TimeUnit.SECONDS)
                .join();
        recover.execute();
        CompletableFuture.allOf(calls).get(60, TimeUnit.SECONDS);
        return Stream.concat(
                trials.stream()
                        .map(trial -> dynamicTest(trial.pair + " in " + trial.point.name, () -> {
                            try {
                                trial.check();
                            } catch (AssertionError e) {
                                throw new AssertionError(
                                        trial.pair + " in " + trial.point.name + ": " + e.getMessage(), e);
                            }
                        })),
                Stream.of(dynamicTest("every pool and gate has recovered", () -> checkRecovered(trials))));
    }

    /** With its one connection taken, each gate has one waiter, and has not had to make up for a lost permit. */
    private void checkRecovered(List<Trial> trials) throws SQLException {
        List<Connection> taken = new ArrayList<>();
        for (Trial trial : trials) {
            await().atMost(Duration.ofSeconds(30))
                    .pollDelay(Duration.ZERO)
                    .ignoreExceptions()
                    .until(() -> trial.client.one() == 1);
            taken.add(trial.client.source.getConnection());
        }
        List<CompletableFuture<Integer>> waiters =
                trials.stream().map(trial -> onNewThread(trial.client::one)).toList();
        Queues.awaitWaiters(engine, trials.size());
        assertThat(engine.overload().resources())
                .extracting(OverloadControl.Resource::limit)
                .containsOnly(1);
        for (Connection connection : taken) {
            connection.close();
        }
        assertThat(waiters).map(CompletableFuture::join).containsOnly(1);
    }

    /** A session that may change the server's limits, and read its counters when it is full. */
    private Connection admin() throws SQLException {
        return open(DriverManager.getConnection(JdbcDriver.MARIADB.url(mariaDb.port()), "admin", ""));
    }

    private static long status(Connection admin, String name) throws SQLException {
        try (ResultSet rows = admin.createStatement().executeQuery("show global status like '" + name + "'")) {
            assertThat(rows.next()).isTrue();
            return rows.getLong(2);
        }
    }

    @ParameterizedTest
    @MethodSource("pairsOnMariaDb")
    void aFullServerHoldsNoCallerAndIsNotFlooded(Pair pair) throws Exception {
        Client client = new Client(pair);
        Connection before = client.physical();
        Connection admin = admin();
        for (int i = 0; i < 10; i++) {
            admin();
        }
        long refusedBefore = status(admin, "Connection_errors_max_connections");
        admin.createStatement().execute("set global max_connections = 10");
        try {
            long start = System.nanoTime();
            assertThatThrownBy(() -> guard("short").call(() -> client.jdbc.queryForList(pair.driver.sleep(60))))
                    .isInstanceOf(DeadlineExceededException.class);
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(MAX_LATE);
            assertThat(before.isClosed()).isTrue();
            // One is the cancel, and the pool tries a few times to replace the connection.
            assertThat(status(admin, "Connection_errors_max_connections") - refusedBefore)
                    .isBetween(1L, 6L);
        } finally {
            admin.createStatement().execute("set global max_connections = 700");
        }
        assertThat(client.one()).isOne();
    }

    @Test
    void fiveHundredFrozenQueriesTakeFewThreadsAndFewConnections() throws Exception {
        int queries = 500;
        Client client = new Client(new Pair(JdbcDriver.MARIADB, Pool.DRUID));
        DruidDataSource druid = (DruidDataSource) client.pool;
        druid.setMaxActive(queries);
        druid.setInitialSize(queries);
        druid.setTestOnBorrow(false);
        List<Connection> connections = new ArrayList<>();
        while (connections.size() < queries) {
            connections.add(open(client.source.getConnection()));
        }
        Connection admin = admin();
        long attemptsBefore = status(admin, "Connections");
        mariaDb.freeze();
        List<CompletableFuture<Throwable>> calls = connections.stream()
                .map(connection -> onNewThread(() -> catchThrowable(() ->
                        guard("short").call(() -> connection.createStatement().execute("select 1")))))
                .toList();

        assertThat(calls)
                .allSatisfy(call ->
                        assertThat(call.get(20, TimeUnit.SECONDS)).isInstanceOf(DeadlineExceededException.class));
        assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> thread.getName().startsWith("resilience-"))
                .hasSizeLessThan(300);
        mariaDb.thaw();
        admin(); // The server accepts connections in order, so the stuck ones are counted by now.
        assertThat(status(admin, "Connections") - attemptsBefore - 1).isBetween(1L, 8L);
    }

    @ParameterizedTest
    @EnumSource
    void theWaitsAtTheGateAndInThePoolShareOneTimeout(Pool pool) throws Exception {
        FaultyRelay relay = open(new FaultyRelay(postgres.port()));
        Client client = new Client(new Pair(JdbcDriver.PGJDBC, pool), relay.port());
        if (client.pool instanceof HikariDataSource hikari) {
            hikari.setConnectionTimeout(3000);
        } else {
            ((DruidDataSource) client.pool).setMaxWait(3000);
        }
        Connection only = client.source.getConnection();
        relay.dropRequests(packet -> true);
        long start = System.nanoTime();
        CompletableFuture<Throwable> second = onNewThread(() -> catchThrowable(client::one));
        Thread.sleep(2000);
        assertThatThrownBy(() -> only.createStatement().execute("select 1")).isInstanceOf(SQLException.class);
        only.close();

        assertThat(second.join()).hasCauseInstanceOf(SQLException.class);
        assertThat(Duration.ofNanos(System.nanoTime() - start))
                .isBetween(Duration.ofMillis(2900), Duration.ofMillis(4500));
    }

    @Test
    void underJpaACommitWithNoReplyIsUnknownToo() throws Exception {
        FaultyRelay relay = open(new FaultyRelay(postgres.port()));
        Client client = new Client(new Pair(JdbcDriver.PGJDBC, Pool.HIKARI), relay.port());
        var factory = Entities.on(client.source, DatabaseFixture.Line.class.getName());
        factory.afterPropertiesSet();
        EntityManagerFactory entities = open(factory.getObject());
        TransactionTemplate transactions = new TransactionTemplate(asBean(new JpaTransactionManager(entities)));
        Function<Runnable, Throwable> placeOrder = beforeCommit -> catchThrowable(() -> guard("retried")
                .call(
                        () -> transactions.execute(status -> {
                            EntityManager session = SharedEntityManagerCreator.createSharedEntityManager(entities);
                            session.persist(new DatabaseFixture.Line());
                            session.flush();
                            return after(beforeCommit);
                        }),
                        error -> "fallback"));

        assertThat(Causes.chain(placeOrder.apply(() -> relay.dropNextReplyWith("COMMIT"))))
                .hasAtLeastOneElementOfType(OutcomeUnknownException.class);
        assertThat(direct(JdbcDriver.PGJDBC).update("delete from line where id = 1"))
                .isOne();
        assertThat(placeOrder.apply(relay::swallow)).isInstanceOf(OutcomeUnknownException.class);
        relay.resume();
        assertThat(client.one()).isOne();
    }

    @Test
    void aCommitThatIsLostInAFailoverIsUnknown() throws Exception {
        FaultyRelay relay = open(new FaultyRelay(mariaDb.port()));
        Client client = new Client(
                new Pair(JdbcDriver.MARIADB, Pool.HIKARI, "jdbc:mariadb:sequential://HOST,HOST/shop"), relay.port());
        Guard.Task<Object, Exception> order =
                () -> client.inTransaction(() -> client.insert() + after(() -> relay.dropNextReplyWith("")));

        assertThatThrownBy(() -> guard("retried").call(order, error -> "fallback"))
                .isInstanceOf(OutcomeUnknownException.class);
        assertThat(rowsOf(client)).isOne();
    }

    @Test
    void aBorrowerDoesNotWaitForAnotherThreadsQueryUnderAMultiHostUrl() throws Exception {
        Client client = new Client(new Pair(JdbcDriver.CONNECTOR_J, Pool.HIKARI, "jdbc:mysql://HOST,HOST/shop"));
        ((HikariDataSource) client.pool).setMaximumPoolSize(2);
        guard("long").call(client::one);
        CompletableFuture<?> slow = onNewThread(() -> client.jdbc.queryForList("select sleep(61)"));
        JdbcTemplate direct = direct(JdbcDriver.MARIADB);
        String find = "select id from information_schema.processlist where info = 'select sleep(61)'";
        long session = await().until(() -> direct.queryForList(find, Long.class), found -> !found.isEmpty())
                .get(0);

        assertThat(guard("long").call(client::one)).isOne();
        assertThat(slow).isNotDone();
        direct.execute("kill query " + session);
        slow.exceptionally(killed -> null).join();
    }

    @ParameterizedTest
    @EnumSource
    void aPoolBehindARoutingDataSourceHoldsNoCallerWhileItValidates(Pool pool) throws Exception {
        ThreadLocal<String> tenant = new ThreadLocal<>();
        AbstractRoutingDataSource spring = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return tenant.get();
            }
        };
        Pair frozen = new Pair(JdbcDriver.PGJDBC, pool);
        DataSource healthy = new Client(new Pair(JdbcDriver.MARIADB, pool)).pool;
        spring.setTargetDataSources(Map.of("ann", new Client(frozen).pool, "bob", healthy));
        DynamicRoutingDataSource dynamic = new DynamicRoutingDataSource(List.of());
        DataSource hidden = new Client(frozen).pool;
        dynamic.addDataSource("master", new ItemDataSource("master", hidden, hidden, false, false, null));
        List<JdbcTemplate> routed = List.of(new JdbcTemplate(asBean(spring)), new JdbcTemplate(asBean(dynamic)));
        tenant.set("ann");
        routed.forEach(jdbc -> guard("long").call(() -> jdbc.queryForList("select pg_backend_pid()")));
        Thread.sleep(600); // HikariCP validates a connection that has been idle for 500 ms.
        postgres.freeze();

        for (JdbcTemplate jdbc : routed) {
            assertThat(onNewThread(() -> catchThrowable(() -> {
                        tenant.set("ann");
                        guard("short").call(() -> jdbc.queryForList("select 1"));
                    })))
                    .succeedsWithin(MAX_LATE)
                    .isInstanceOf(DeadlineExceededException.class);
        }
        tenant.set("bob");
        assertThat(guard("long").call(() -> routed.get(0).queryForObject("select database()", String.class)))
                .isEqualTo("shop");
    }

    /** It is public, since its proxy is a subclass. */
    public static class TenantPool extends HikariDataSource {
        static final ThreadLocal<String> TENANT = new ThreadLocal<>();

        @Override
        public Connection getConnection() throws SQLException {
            Connection connection = super.getConnection();
            connection.createStatement().execute("set app.tenant = '" + TENANT.get() + "'");
            return connection;
        }
    }

    @Test
    void aPoolsSubclassStillRunsOnItsCallersThread() {
        TenantPool pool = open(new TenantPool());
        pool.setJdbcUrl(JdbcDriver.PGJDBC.url(postgres.port()));
        pool.setUsername("shop");
        JdbcTemplate jdbc = new JdbcTemplate(asBean(pool));
        TenantPool.TENANT.set("ann");

        assertThat(guard("long").call(() -> jdbc.queryForObject("show app.tenant", String.class)))
                .isEqualTo("ann");
    }
}
