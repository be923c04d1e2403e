package dev.resilience.benchmarks.deadlines;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import com.zaxxer.hikari.HikariDataSource;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.Guard;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.sql.DataSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.client.RestClient;

/** An application with the starter, a pool, an HTTP client, and servers on loopback for it to call. */
final class App implements AutoCloseable {
    final ExecutorService threads = Executors.newCachedThreadPool();
    final HikariDataSource pool;
    final JdbcTemplate jdbc;
    final TransactionTemplate transactions;
    final RestClient http;

    private final AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
    private final List<HttpServer> servers = new ArrayList<>();

    App(String database, int connections) {
        context.register(ResilienceAutoConfiguration.class);
        context.registerBean(HikariDataSource.class, () -> {
            HikariDataSource source = new HikariDataSource();
            source.setJdbcUrl(database);
            source.setUsername("shop");
            source.setMaximumPoolSize(connections);
            return source;
        });
        context.registerBean(
                JdbcTransactionManager.class, () -> new JdbcTransactionManager(context.getBean(DataSource.class)));
        context.registerBean(
                RestClient.Builder.class, () -> RestClient.builder().requestFactory(new JdkClientHttpRequestFactory()));
        context.refresh();
        pool = context.getBean(HikariDataSource.class);
        jdbc = new JdbcTemplate(pool);
        transactions = new TransactionTemplate(context.getBean(JdbcTransactionManager.class));
        http = context.getBean(RestClient.Builder.class).build();
        jdbc.execute("select 1");
    }

    Resilience resilience() {
        return context.getBean(Resilience.class);
    }

    Guard guard(Kind kind, String name, Map<String, ?> settings) {
        resilience().define(kind, name, settings);
        return resilience().guard(name);
    }

    /** Starts a server, and gives its address. */
    String serve(HttpHandler handler) throws IOException {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 1000);
        server.createContext("/", handler);
        server.setExecutor(threads);
        server.start();
        servers.add(server);
        return "http://localhost:" + server.getAddress().getPort();
    }

    @Override
    public void close() {
        servers.forEach(server -> server.stop(0));
        threads.shutdownNow();
        context.close();
    }
}
