package dev.resilience.benchmarks.deadlines;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import dev.resilience.annotation.Timeout;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.Deadline;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.testing.ThrowawayPostgres;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import javax.sql.DataSource;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.EnableAspectJAutoProxy;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.web.client.RestClientException;

/** {@code tools/benchmarks/run deadlines.Deadlines [lateness] [bystanders] [races] [retries] [cost]}; by default all. */
public final class Deadlines {
    private static final List<String> PARTS = List.of("lateness", "bystanders", "races", "retries", "cost");

    private Deadlines() {}

    public static void main(String[] args) throws Exception {
        List<String> parts = args.length == 0 ? PARTS : List.of(args);
        if (!PARTS.containsAll(parts)) {
            throw new IllegalArgumentException("The parts are " + PARTS);
        }
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.ERROR);
        ThrowawayPostgres postgres = new ThrowawayPostgres();
        try {
            postgres.start();
            for (String part : parts) {
                if (part.equals("bystanders")) {
                    Bystanders.run(postgres);
                    continue;
                }
                try (App app = new App(part.equals("cost") ? "jdbc:h2:mem:cost" : postgres.url(), 10)) {
                    switch (part) {
                        case "lateness" -> lateness(app);
                        case "races" -> races(app);
                        case "retries" -> retries(app);
                        default -> cost(app);
                    }
                }
            }
        } finally {
            postgres.stop();
        }
    }

    private static void lateness(App app) throws Exception {
        Guard timeout = app.guard(Kind.TIMEOUT, "plain", Map.of("duration", "100ms"));
        String silent = app.serve(exchange -> {});
        String stalling = app.serve(exchange -> {
            exchange.sendResponseHeaders(200, 100);
            exchange.getResponseBody().write('x');
            exchange.getResponseBody().flush();
        });
        System.out.println("ms past a 100 ms deadline, 500 calls from 10 threads: p50, p99, most");
        late(app, "sleep", timeout, () -> {
            Thread.sleep(5000);
            return "";
        });
        late(app, "query", timeout, () -> app.jdbc.queryForList("select pg_sleep(5)"));
        late(
                app,
                "HTTP, no reply",
                timeout,
                () -> app.http.get().uri(silent).retrieve().toBodilessEntity());
        late(
                app,
                "HTTP, stalled body",
                timeout,
                () -> app.http.get().uri(stalling).retrieve().toEntity(String.class));
        late(
                app,
                "detached, deaf",
                app.guard(Kind.TIMEOUT, "detached", Map.of("duration", "100ms", "detach", true)),
                () -> new CompletableFuture<>()
                        .completeOnTimeout("", 300, TimeUnit.MILLISECONDS)
                        .join());
        late(app, "computing, then a sleep", timeout, () -> {
            Deadline deadline = Deadline.current().orElseThrow();
            Thread.sleep(Math.max(0, deadline.remaining().toMillis() - 1));
            while (!deadline.isExpired()) {
                Thread.onSpinWait();
            }
            Thread.sleep(5000);
            return "";
        });
        try (ServerSocketChannel server =
                ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 1000)) {
            late(app, "socket channel read", timeout, () -> {
                try (SocketChannel channel = SocketChannel.open(server.getLocalAddress())) {
                    return channel.read(ByteBuffer.allocate(1));
                }
            });
        }
        try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
            context.register(ResilienceAutoConfiguration.class, Reports.class);
            context.registerBean("taskExecutor", SimpleAsyncTaskExecutor.class, () -> new SimpleAsyncTaskExecutor());
            context.refresh();
            Reports reports = context.getBean(Reports.class);
            late(app, "@Async, deaf", () -> {
                try {
                    return reports.render().get();
                } catch (ExecutionException e) {
                    throw (Exception) e.getCause();
                }
            });
        }
        List<Connection> held = new ArrayList<>();
        while (held.size() < app.pool.getMaximumPoolSize()) {
            held.add(app.pool.getConnection());
        }
        late(app, "pool wait", timeout, () -> app.jdbc.queryForList("select 1"));
        for (Connection connection : held) {
            connection.close();
        }
    }

    @EnableAsync
    @EnableAspectJAutoProxy
    static class Reports {
        @Async
        @Timeout("100ms")
        public CompletableFuture<String> render() {
            return CompletableFuture.completedFuture(new CompletableFuture<String>()
                    .completeOnTimeout("", 300, TimeUnit.MILLISECONDS)
                    .join());
        }
    }

    private static void late(App app, String name, Guard timeout, Callable<?> work) throws Exception {
        late(app, name, () -> timeout.call(work::call));
    }

    /** The first 50 calls warm the JVM up. */
    private static void late(App app, String name, Callable<?> timed) throws Exception {
        double[] all = new double[550];
        inParallel(app, 10, all.length, call -> {
            long start = System.nanoTime();
            try {
                timed.call();
            } catch (DeadlineExceededException expected) {
                all[call] = (System.nanoTime() - start) / 1e6 - 100;
                return;
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
            throw new IllegalStateException(name + " did not time out");
        });
        double[] late = Arrays.stream(all).skip(50).sorted().toArray();
        System.out.printf("  %-24s %6.1f %6.1f %6.1f%n", name, late[249], late[494], late[499]);
    }

    private static void inParallel(App app, int threads, int calls, IntConsumer call) throws Exception {
        AtomicInteger next = new AtomicInteger();
        List<Future<?>> running = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            running.add(app.threads.submit(() -> {
                for (int n = next.getAndIncrement(); n < calls; n = next.getAndIncrement()) {
                    call.accept(n);
                }
            }));
        }
        for (Future<?> each : running) {
            each.get();
        }
    }

    /** Each transaction inserts a row, and comes to commit within half a millisecond of its deadline. */
    private static void races(App app) throws Exception {
        for (boolean detach : List.of(false, true)) {
            app.jdbc.execute("drop table if exists race; create table race(id int)");
            Guard timeout = app.guard(Kind.TIMEOUT, "race-" + detach, Map.of("duration", "5ms", "detach", detach));
            Set<Integer> told = ConcurrentHashMap.newKeySet();
            AtomicInteger toldLate = new AtomicInteger();
            inParallel(app, 4, 10_000, id -> {
                try {
                    Deadline kept = timeout.call(() -> app.transactions.execute(status -> {
                        app.jdbc.update("insert into race values (?)", id);
                        Deadline deadline = Deadline.current().orElseThrow();
                        LockSupport.parkNanos(deadline.remainingNanos()
                                - ThreadLocalRandom.current().nextLong(500_000));
                        return deadline;
                    }));
                    told.add(id);
                    toldLate.addAndGet(kept.isExpired() ? 1 : 0);
                } catch (DeadlineExceededException expected) {
                    // There must be no row.
                }
            });
            Thread.sleep(500); // Time for detached work to commit, if it were going to.
            List<Integer> rows = app.jdbc.queryForList("select id from race", Integer.class);
            System.out.printf(
                    "10,000 races, detach %s: %d told success (%d of them after the deadline), %d rows, same ids: %s%n",
                    detach, told.size(), toldLate.get(), rows.size(), told.equals(new HashSet<>(rows)));
        }
    }

    /** Three services in a row, each with the default @Retry, in front of one that only answers 500. */
    private static void retries(App app) throws Exception {
        AtomicInteger arrived = new AtomicInteger();
        String next = app.serve(exchange -> {
            arrived.incrementAndGet();
            exchange.sendResponseHeaders(500, -1);
            exchange.close();
        });
        for (int service = 0; service < 3; service++) {
            Guard retry = app.guard(Kind.RETRY, "service-" + service, Map.of());
            String target = next;
            next = app.serve(exchange -> {
                exchange.sendResponseHeaders(retrying(app, retry, target), -1);
                exchange.close();
            });
        }
        String first = next;
        int perSecond = 100;
        int calls = 30 * perSecond;
        long start = System.nanoTime();
        inParallel(app, 200, calls, call -> {
            LockSupport.parkNanos(start + call * 1_000_000_000L / perSecond - System.nanoTime());
            app.http.get().uri(first).exchange((request, reply) -> reply.getStatusCode());
        });
        System.out.printf(
                "%d requests at %d a second reached the dead dependency %d times: %.2fx%n",
                calls, perSecond, arrived.get(), arrived.get() / (double) calls);
    }

    private static int retrying(App app, Guard retry, String target) {
        try {
            return retry.call(() -> app.http.get().uri(target).retrieve().toBodilessEntity())
                    .getStatusCode()
                    .value();
        } catch (RestClientException e) {
            return 500;
        }
    }

    /** The cheapest query there is, so that the wrapping shows as much as it can. */
    private static void cost(App app) {
        JdbcTemplate bare =
                new JdbcTemplate((DataSource) Objects.requireNonNull(AopProxyUtils.getSingletonTarget(app.pool)));
        System.out.println("ns for one row from H2 in memory, the best of 10 rounds");
        compare("no timeout in the application", () -> query(bare), () -> query(app.jdbc));
        Guard timeout = app.guard(Kind.TIMEOUT, "cost", Map.of("duration", "10s"));
        compare("outside a timeout", () -> query(bare), () -> query(app.jdbc));
        compare("inside a timeout", () -> query(bare), () -> timeout.call(() -> query(app.jdbc)));
    }

    private static int query(JdbcTemplate jdbc) {
        return jdbc.query("select 1", (row, n) -> row.getInt(1)).size();
    }

    private static void compare(String name, Runnable... ways) {
        long[] best = {Long.MAX_VALUE, Long.MAX_VALUE};
        for (int round = 0; round < 20; round++) {
            long start = System.nanoTime();
            for (int i = 0; i < 50_000; i++) {
                ways[round % 2].run();
            }
            best[round % 2] = Math.min(best[round % 2], (System.nanoTime() - start) / 50_000);
        }
        System.out.printf("  %-30s bare pool %5d, with the starter %5d%n", name, best[0], best[1]);
    }
}
