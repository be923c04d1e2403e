package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.resilience.Server;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import dev.resilience.web.CallerResolver;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Users who share one address, and whom only an interceptor tells apart, wait for a pool of one connection. */
@SuppressWarnings("try") // A connection is only held.
class InterceptorFairnessTest {
    private static final ThreadLocal<String> LOGIN = new ThreadLocal<>();

    @RestController
    static class Shop implements WebMvcConfigurer, HandlerInterceptor {
        final List<Thread> arrived = new CopyOnWriteArrayList<>();
        final List<String> served = new CopyOnWriteArrayList<>();
        final Orders orders;
        final DataSource pool;

        Shop(Orders orders, DataSource pool) {
            this.orders = orders;
            this.pool = pool;
        }

        @Override
        public void addInterceptors(InterceptorRegistry registry) {
            registry.addInterceptor(this);
        }

        @Override
        public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
            LOGIN.set(request.getHeader("X-User"));
            return true;
        }

        @Override
        public void afterCompletion(
                HttpServletRequest request, HttpServletResponse response, Object handler, Exception error) {
            LOGIN.remove();
        }

        @Bean
        static CallerResolver callers() {
            return (request, principal) -> new CallerResolver.Caller(LOGIN.get(), null);
        }

        @GetMapping({"/feature", "/ruled"})
        void order(HttpServletRequest request) throws Exception {
            Callable<Boolean> work = () -> {
                arrived.add(Thread.currentThread());
                try (Connection unused = pool.getConnection()) {
                    return served.add(LOGIN.get());
                }
            };
            if (request.getRequestURI().equals("/feature")) {
                orders.place(work);
            } else {
                work.call();
            }
        }
    }

    static class Orders {
        @Degradable(name = "orders", priority = Priority.P0)
        void place(Callable<Boolean> work) throws Exception {
            work.call();
        }
    }

    @Test
    void aUserWithOneRequestIsServedBeforeTheExcessOfAUserWithMany() throws SQLException {
        try (Server server = new Server(
                WebApplicationType.SERVLET,
                List.of(ManualTime.class, Shop.class, Orders.class),
                "spring.datasource.hikari.maximum-pool-size=1",
                "resilience.http.rules.ruled.path=/ruled",
                "resilience.http.rules.ruled.priority=P0")) {
            Shop shop = server.bean(Shop.class);
            for (String path : List.of("/feature", "/ruled")) {
                shop.served.clear();
                List<CompletableFuture<HttpResponse<String>>> replies = new ArrayList<>();
                try (Connection unused = shop.pool.getConnection()) {
                    for (int i = 0; i <= 12; i++) {
                        var request = server.request(path).header("X-User", i < 12 ? "heavy" : "light");
                        shop.arrived.clear();
                        replies.add(CompletableFuture.supplyAsync(
                                () -> server.send(request), task -> new Thread(task).start()));
                        await().pollInterval(Duration.ofMillis(5))
                                .until(() -> !shop.arrived.isEmpty()
                                        && shop.arrived.get(0).getState().name().endsWith("WAITING"));
                    }
                }
                assertThat(replies)
                        .extracting(reply -> reply.join().statusCode())
                        .containsOnly(200);
                assertThat(shop.served.indexOf("light")).as(path).isBetween(0, 8);
            }
        }
    }
}
