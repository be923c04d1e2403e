package dev.resilience.benchmarks.surge.server;

import static dev.resilience.core.Priority.P0;
import static dev.resilience.core.Priority.P1;
import static dev.resilience.core.Priority.P2;
import static dev.resilience.core.Priority.P3;

import dev.resilience.annotation.Degradable;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactory;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executors;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** The four priorities on WebFlux and Netty. A request waits for a connection without holding a thread. */
@RestController
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
class ReactiveRoutes {
    private final Mono<String> work;

    ReactiveRoutes(Backend backend, Optional<ConnectionFactory> r2dbc) {
        work = r2dbc.map(pool -> query(backend, pool)).orElseGet(() -> onThreads(backend));
    }

    private static Mono<String> query(Backend backend, ConnectionFactory pool) {
        return Mono.usingWhen(
                Mono.defer(() -> Mono.<Connection>from(pool.create())),
                connection -> Mono.delay(Duration.ofNanos((long) (backend.queryMillis() * 1e6)))
                        .thenReturn("done"),
                Connection::close);
    }

    private static Mono<String> onThreads(Backend backend) {
        return Mono.fromSupplier(backend::work)
                .subscribeOn(Schedulers.fromExecutor(Executors.newFixedThreadPool(Backend.CONNECTIONS)));
    }

    /** Boot would choose Tomcat, since it is on the class path. */
    @Bean
    static NettyReactiveWebServerFactory netty() {
        return new NettyReactiveWebServerFactory();
    }

    @GetMapping("/p0")
    @Degradable(priority = P0)
    public Mono<String> p0() {
        return work;
    }

    @GetMapping("/p1")
    @Degradable(priority = P1)
    public Mono<String> p1() {
        return work;
    }

    @GetMapping("/p2")
    @Degradable(priority = P2)
    public Mono<String> p2() {
        return work;
    }

    @GetMapping("/p3")
    @Degradable(priority = P3)
    public Mono<String> p3() {
        return work;
    }

    @GetMapping("/ping")
    public String ping() {
        return "done";
    }
}
