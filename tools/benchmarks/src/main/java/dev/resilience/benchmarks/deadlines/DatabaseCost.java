package dev.resilience.benchmarks.deadlines;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import dev.resilience.core.reactor.ReactorGuard;
import dev.resilience.core.spi.Engine;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import javax.sql.DataSource;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What the wrappers add to a query: {@code tools/benchmarks/run deadlines.DatabaseCost [short]}. H2 in memory is the
 * cheapest database there is, so they show as much as they can. The bare pool and the wrapped one take turns, and each
 * figure is the median of its rounds.
 */
public final class DatabaseCost {
    private static final String URL = "jdbc:h2:mem:cost";
    private static final int ROWS = 1000;
    private static final int WARM_UP_ROUNDS = 40;
    private static final int ROUNDS = 31;
    private static final long ROUND_NANOS = 25_000_000;
    private static final int CALLS_PER_CLOCK_READING = 50;

    private interface Task extends Guard.Task<Long, SQLException> {}

    private interface Work {
        long on(DataSource source) throws SQLException;
    }

    private final AnnotationConfigApplicationContext context =
            new AnnotationConfigApplicationContext(ResilienceAutoConfiguration.class);
    private final Resilience resilience = context.getBean(Resilience.class);
    private final Guard timeout;

    private DatabaseCost() {
        SimpleMeterRegistry meters = new SimpleMeterRegistry();
        context.getBeansOfType(MeterBinder.class).values().forEach(binder -> binder.bindTo(meters));
        resilience.define(Kind.TIMEOUT, "ample", Map.of("duration", "10s"));
        timeout = resilience.guard("ample");
    }

    public static void main(String[] arguments) throws SQLException {
        boolean brief = List.of(arguments).equals(List.of("short"));
        if (!brief && arguments.length > 0) {
            throw new IllegalArgumentException("The only argument is short");
        }
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.OFF);
        DatabaseCost cost = new DatabaseCost();
        try (cost.context;
                HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl(URL);
            new JdbcTemplate(pool)
                    .execute("create table item(id bigint primary key, price bigint, stock bigint, name varchar,"
                            + " note varchar) as select x, x * 2, x * 3, 'name' || x, 'note' || x"
                            + " from system_range(1, " + ROWS + ")");
            System.out.println("| Path | Ours | Bare pool | Ratio |\n|---|---|---|---|");
            cost.run(pool, brief);
            if (!brief) { // These come last, since Druid's classes slow the call sites that the bare pool shares.
                DatabaseCost ungated = new DatabaseCost();
                try (ungated.context) {
                    ungated.druid();
                    ungated.r2dbc();
                }
            }
        }
    }

    private void run(HikariDataSource pool, boolean brief) throws SQLException {
        DataSource wrapped = asBean(pool, DataSource.class);
        compare("JDBC, 1 row", pool, wrapped, reading(1));
        compare("JDBC, 1,000 rows", pool, wrapped, reading(ROWS));
        if (!brief) {
            compare("JDBC, an update", pool, wrapped, DatabaseCost::update);
        }
        resilience.define(Kind.FEATURE, "checkout", Map.of("priority", "P0"));
        resilience.guard("checkout").call(() -> "a priority exists");
        if (!context.getBean(Engine.class).overload().inUse()) {
            throw new IllegalStateException("The pool has no gate");
        }
        compare("JDBC through the pool's gate, 1 row", pool, wrapped, reading(1));
        compare("JDBC through the pool's gate, 1,000 rows", pool, wrapped, reading(ROWS));
    }

    private void druid() throws SQLException {
        try (DruidDataSource pool = new DruidDataSource()) {
            pool.setUrl(URL);
            pool.setMaxWait(30_000);
            compare("JDBC on Druid, 1 row", pool, asBean(pool, DataSource.class), reading(1));
        }
    }

    private void r2dbc() throws SQLException {
        ConnectionPool pool =
                new ConnectionPool(ConnectionPoolConfiguration.builder(ConnectionFactories.get("r2dbc:h2:mem:///cost"))
                        .build());
        ConnectionFactory wrapped = asBean(pool, ConnectionFactory.class);
        for (int rows : new int[] {1, ROWS}) {
            compare(
                    rows == 1 ? "R2DBC, 1 row" : "R2DBC, 1,000 rows",
                    () -> await(read(pool, rows)),
                    () -> await(read(wrapped, rows)),
                    () -> await(ReactorGuard.mono(timeout, () -> read(wrapped, rows))));
        }
        pool.dispose();
    }

    private static long await(Mono<Long> result) {
        return Objects.requireNonNull(result.block());
    }

    private <T> T asBean(T pool, Class<T> type) {
        Object bean = context.getAutowireCapableBeanFactory()
                .initializeBean(pool, pool.getClass().getSimpleName());
        if (bean.getClass() == pool.getClass()) {
            throw new IllegalStateException("The pool was not wrapped");
        }
        return type.cast(bean);
    }

    private void compare(String path, DataSource bare, DataSource wrapped, Work work) throws SQLException {
        compare(path, () -> work.on(bare), () -> work.on(wrapped), () -> timeout.call(() -> work.on(wrapped)));
    }

    private static void compare(String path, Task bare, Task outside, Task underTimeout) throws SQLException {
        List<Task> ways = List.of(bare, outside, underTimeout);
        long expected = bare.run();
        double[][] nanos = new double[ways.size()][ROUNDS];
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
            for (int way = 0; way < ways.size(); way++) {
                nanos[way][Math.max(0, round)] = nanosPerCall(ways.get(way), expected);
            }
        }
        List<Double> micros = new ArrayList<>();
        for (double[] rounds : nanos) {
            Arrays.sort(rounds);
            micros.add(rounds[ROUNDS / 2] / 1000);
        }
        print(path + ", under a timeout", micros.get(2), micros.get(0));
        print(path + ", outside any guard", micros.get(1), micros.get(0));
    }

    private static void print(String path, double ours, double bare) {
        System.out.printf("| %s | %.2f µs | %.2f µs | %.2f× |%n", path, ours, bare, ours / bare);
    }

    private static double nanosPerCall(Task task, long expected) throws SQLException {
        long start = System.nanoTime();
        long calls = 0;
        do {
            for (int i = 0; i < CALLS_PER_CLOCK_READING; i++, calls++) {
                if (task.run() != expected) {
                    throw new IllegalStateException("The result differs from the bare pool's");
                }
            }
        } while (System.nanoTime() - start < ROUND_NANOS);
        return (System.nanoTime() - start) / (double) calls;
    }

    private static Work reading(int count) {
        String sql = "select * from item limit " + count;
        return source -> {
            try (Connection connection = source.getConnection();
                    PreparedStatement statement = connection.prepareStatement(sql);
                    ResultSet rows = statement.executeQuery()) {
                long sum = 0;
                while (rows.next()) {
                    sum += rows.getLong(1) + rows.getLong(2) + rows.getLong(3);
                    sum += rows.getString(4).length() + rows.getString(5).length();
                }
                return sum;
            }
        };
    }

    private static long update(DataSource source) throws SQLException {
        try (Connection connection = source.getConnection();
                PreparedStatement statement =
                        connection.prepareStatement("update item set stock = stock + 1 where id = ?")) {
            statement.setLong(1, ROWS);
            return statement.executeUpdate();
        }
    }

    private static Mono<Long> read(ConnectionFactory source, int count) {
        return Flux.usingWhen(
                        source.create(),
                        connection -> Flux.from(connection
                                        .createStatement("select * from item limit " + count)
                                        .execute())
                                .flatMap(result -> result.map((row, columns) -> {
                                    long sum = 0;
                                    for (int column = 0; column < 5; column++) {
                                        sum += Objects.hashCode(row.get(column));
                                    }
                                    return sum;
                                })),
                        io.r2dbc.spi.Connection::close)
                .reduce(0L, Long::sum);
    }
}
