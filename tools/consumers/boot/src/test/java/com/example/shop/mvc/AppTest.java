package com.example.shop.mvc;

import dev.resilience.core.Deadline;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Guard;
import dev.resilience.core.Resilience;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.example.shop.Orders;
import com.example.shop.StalledServer;
import com.example.shop.WebContract;
import com.zaxxer.hikari.HikariDataSource;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.util.Scanner;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.springframework.core.io.Resource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

class AppTest extends WebContract {
    private Process redis;

    @Override
    protected String[] arguments() throws Exception {
        int port;
        try (ServerSocket free = new ServerSocket(0)) {
            port = free.getLocalPort();
        }
        redis = new ProcessBuilder("redis-server", "--bind", "127.0.0.1", "--port", "" + port, "--save", "").start();
        assertThat(new Scanner(redis.getInputStream()).findWithinHorizon("Ready to accept", 0))
                .as("redis-server has started")
                .isNotNull();
        return new String[] {
            "--spring.data.redis.host=127.0.0.1",
            "--spring.data.redis.port=" + port,
            "--resilience.redis.budget=2s",
            "--resilience.store.type=redis",
            "--resilience.rate-limits.orders.shared=true"
        };
    }

    @AfterAll
    void stopRedis() {
        if (redis != null) {
            redis.destroy();
        }
    }

    @Test
    void limitsAndChangesAreKeptInRedis() throws Exception {
        app.getBean(Orders.class).place(new Orders.Order(new Orders.Customer("shared")));
        post("/actuator/degradation", "{'level':'P3'}", 200);

        assertThat(app.getBean(StringRedisTemplate.class).keys("*"))
                .contains("shop:resilience:v1:limit:orders::shared", "shop:resilience:v1:changes");
        assertThat(get("/actuator/health/resilience").body()).contains("\"redis\":\"sharing\"");
    }

    /** H2 ignores an interrupt, so only a cancel can end this. */
    @Test
    void aQueryIsCancelledAtTheDeadline() {
        JdbcTemplate jdbc = app.getBean(JdbcTemplate.class);
        String endless = "select sum(rand()) from system_range(1, 100000000000)";
        assertThatThrownBy(() -> timeout().call(() -> jdbc.queryForObject(endless, Double.class)))
                .isInstanceOf(DeadlineExceededException.class);
    }

    @Test
    void aLateTransactionIsRolledBack() {
        JdbcTemplate jdbc = app.getBean(JdbcTemplate.class);
        TransactionTemplate transaction = app.getBean(TransactionTemplate.class);
        jdbc.execute("create table late (id int)");
        assertThatThrownBy(() -> timeout().call(() -> transaction.execute(status -> {
                    jdbc.update("insert into late values (1)");
                    while (!Deadline.current().orElseThrow().isExpired()) {
                        Thread.yield();
                    }
                    return "done";
                })))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(jdbc.queryForObject("select count(*) from late", int.class)).isZero();
    }

    @Test
    void thePoolKeepsItsTypeAndItsMeters() throws Exception {
        app.getBean(JdbcTemplate.class).execute("select 1");
        assertThat(app.getBean("dataSource")).isInstanceOf(HikariDataSource.class);
        assertThat(get("/actuator/metrics/jdbc.connections.max").body()).contains("\"value\":10.0");
        assertThat(get("/actuator/metrics/hikaricp.connections.max").body()).contains("\"value\":10.0");
    }

    @Test
    void aRestClientEndsAtTheDeadline() throws Exception {
        RestClient client = app.getBean(RestClient.Builder.class).build();
        assertStopped(url -> client.get().uri(url).retrieve().body(String.class));
    }

    @Test
    void aRestTemplateEndsAtTheDeadline() throws Exception {
        // Boot 3.5 and 4 keep the builder in different packages.
        RestTemplate client = ReflectionTestUtils.invokeMethod(app.getBean("restTemplateBuilder"), "build");
        assertStopped(url -> client.getForObject(url, String.class));
    }

    @Test
    void requestsRunOnTheKindOfThreadThatTheBuildAsked() throws Exception {
        boolean virtual = Boolean.getBoolean("spring.threads.virtual.enabled");
        assertThat(get("/thread").body()).startsWith(virtual ? "VirtualThread" : "Thread");
    }

    @Test
    @EnabledIfSystemProperty(named = "spring.aot.enabled", matches = "true")
    void aotProcessingHasWrittenWhatANativeImageNeeds() throws Exception {
        StringBuilder hints = new StringBuilder();
        for (Resource file : app.getResources("classpath*:META-INF/native-image/com.example/**/*.json")) {
            hints.append(file.getContentAsString(StandardCharsets.UTF_8).replace("\\/", "/"));
        }
        assertThat(hints)
                .contains("com.example.shop.Orders$Customer", "java.io.FileNotFoundException")
                .contains("dev.resilience.core.internal.breaker.BreakerSettings", "dev.resilience.internal.http.RuleSettings")
                .contains("dev/resilience/internal/redis/", "dev/resilience/internal/console/");
        assertThat(app.getBean("dataSource").getClass().getResource("HikariDataSource$$SpringCGLIB$$0.class"))
                .isNotNull();
    }

    private void assertStopped(Function<String, String> get) throws Exception {
        StalledServer.assertStoppedAtTheDeadline(get::apply, url -> timeout().call(() -> get.apply(url)));
    }

    private Guard timeout() {
        return app.getBean(Resilience.class).guard("lambda");
    }
}
