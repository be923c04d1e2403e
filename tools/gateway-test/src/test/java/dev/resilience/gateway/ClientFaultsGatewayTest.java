package dev.resilience.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Mono;

/** What a client does wrong is never held against a route's back end. */
class ClientFaultsGatewayTest {
    private static final String ROUTE = "spring.cloud.gateway.server.webflux.routes[0].";
    private static final Semaphore arrived = new Semaphore(0);
    private static final Semaphore ended = new Semaphore(0);
    private static ConfigurableApplicationContext backEnd;
    private static ConfigurableApplicationContext gateway;

    @ResponseStatus(HttpStatus.BAD_REQUEST)
    static class BadSignature extends RuntimeException {}

    @EnableAutoConfiguration
    @RestController
    static class BackEnd {
        @RequestMapping("/wait")
        Mono<Void> neverAnswer(ServerHttpRequest request) {
            arrived.release();
            return request.getBody().then(Mono.never());
        }
    }

    @EnableAutoConfiguration
    static class Gateway {
        @Bean
        WebFilter ends() {
            return (exchange, chain) -> chain.filter(exchange).doFinally(signal -> ended.release());
        }

        @Bean
        Signatures signatures() {
            return new Signatures();
        }
    }

    /** It runs inside the route's guards. */
    static class Signatures implements GlobalFilter, Ordered {
        @Override
        public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
            return switch (exchange.getRequest().getPath().value()) {
                case "/unsigned" -> Mono.error(new BadSignature());
                case "/broken" -> Mono.error(new IOException("Connection reset by peer"));
                default -> chain.filter(exchange);
            };
        }

        @Override
        public int getOrder() {
            return 100;
        }
    }

    private static ConfigurableApplicationContext startGateway(String guard) {
        return Servers.start(
                Gateway.class,
                ROUTE + "id=all",
                ROUTE + "uri=" + Servers.url(backEnd),
                ROUTE + "predicates[0]=Path=/**",
                ROUTE + "filters[0]=Resilience=all",
                "resilience.circuit-breakers.all." + guard);
    }

    @BeforeAll
    static void startAll() {
        backEnd = Servers.backEnd(BackEnd.class, "only");
        gateway = startGateway("window=100");
    }

    @AfterAll
    static void stopAll() {
        // They share their event loops, so the check that closes a context comes last.
        try {
            assertThatThrownBy(() -> startGateway("per=user"))
                    .hasStackTraceContaining("gateway route all: per is user, but this application has no way to know")
                    .hasStackTraceContaining("@Bean CallerResolver");
        } finally {
            gateway.close();
            backEnd.close();
        }
    }

    private static long failures() {
        return gateway.getBean(Engine.class)
                .get(GuardKind.of(Kind.CIRCUIT_BREAKER), "all")
                .counts()
                .get("failure")
                .sum();
    }

    private static void await(Semaphore event) throws InterruptedException {
        assertThat(event.tryAcquire(30, TimeUnit.SECONDS)).isTrue();
    }

    private static int status(String path) throws Exception {
        int status = Servers.get(gateway, path).statusCode();
        await(ended);
        return status;
    }

    @ParameterizedTest(name = "{0} of {1} bytes sent, reset: {2}")
    @CsvSource({"0, 0, false", "0, 0, true", "4, 4, false", "4, 4, true", "2, 4, false", "2, 4, true"})
    void aClientThatHangsUpWhileItWaitsOrUploadsIsNoFailure(int sent, int length, boolean reset) throws Exception {
        long before = failures();
        int port = URI.create(Servers.url(gateway)).getPort();
        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), port)) {
            String request = length == 0
                    ? "GET /wait HTTP/1.1\r\nHost: localhost\r\n\r\n"
                    : "POST /wait HTTP/1.1\r\nHost: localhost\r\nContent-Length: " + length + "\r\n\r\n"
                            + "x".repeat(sent);
            client.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
            await(arrived);
            client.setSoLinger(reset, 0);
        }
        await(ended);

        assertThat(failures()).isEqualTo(before);
    }

    @Test
    void aFiltersErrorCountsUnlessItIsAnsweredWith4xx() throws Exception {
        long before = failures();

        assertThat(status("/unsigned")).isEqualTo(400);
        assertThat(failures()).isEqualTo(before);
        assertThat(status("/broken")).isEqualTo(500);
        assertThat(failures()).isEqualTo(before + 1);
    }
}
