package com.example.cloud;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.CircuitOpenException;
import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Event;
import dev.resilience.core.Kind;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.Resilience;
import feign.FeignException;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.mockito.Mockito;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cloud.client.circuitbreaker.CircuitBreaker;
import org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.NoFallbackAvailableException;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreaker;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreakerFactory;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FallbackFactory;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class BreakerFactoryTest {
    private static final String ENABLED = "spring.cloud.openfeign.circuitbreaker.enabled=true";

    private static ConfigurableApplicationContext app;

    @FeignClient(name = "stock", url = "${peer}", fallback = NoStock.class)
    interface StockClient {
        @GetMapping("/do/{behaviour}")
        String get(@PathVariable String behaviour);

        @GetMapping("/do/slow")
        String slow();

        @Timeout(name = "annotated", value = "300ms")
        @GetMapping("/do/slow")
        String annotated();
    }

    static class NoStock implements StockClient {
        @Override
        public String get(String behaviour) {
            return "fallback";
        }

        @Override
        public String slow() {
            return "fallback";
        }

        @Override
        public String annotated() {
            return Mono.just("fallback").delayElement(Duration.ofMillis(50)).block();
        }
    }

    @FeignClient(name = "prices", url = "${peer}", fallbackFactory = Causes.class)
    interface PriceClient {
        @GetMapping("/do/{behaviour}")
        String get(@PathVariable String behaviour);
    }

    static class Causes implements FallbackFactory<PriceClient> {
        @Override
        public PriceClient create(Throwable cause) {
            return behaviour -> cause.getClass().getSimpleName();
        }
    }

    @FeignClient(name = "bare", url = "${peer}")
    interface BareClient {
        @GetMapping("/do/{behaviour}")
        String get(@PathVariable String behaviour);
    }

    @FeignClient(name = "quotes", url = "${peer}", fallbackFactory = NoQuotes.class)
    interface QuoteClient {
        /** Its default name is also that of its breaker. */
        @RateLimited(rate = "1/h")
        @GetMapping("/do/echo")
        String limited();

        @Retry(attempts = 2, backoff = "1ms")
        @GetMapping("/do/{behaviour}")
        String retried(@PathVariable String behaviour);

        @dev.resilience.annotation.CircuitBreaker(name = "quotes-own")
        @GetMapping("/do/broken")
        String broken();

        @Degradable(stale = "1h", staleScope = "everyone", staleKey = "'all'")
        @GetMapping("/do/{behaviour}")
        String kept(@PathVariable String behaviour);

        @Cacheable("quotes")
        @Timeout("5s")
        @GetMapping("/do/{behaviour}")
        String cached(@PathVariable String behaviour);

        @Timeout(value = "5s", fallback = "own")
        @GetMapping("/do/broken")
        String named();

        default String own() {
            return "own, then " + retried("missing");
        }
    }

    static class NoQuotes implements FallbackFactory<QuoteClient> {
        @Override
        public QuoteClient create(Throwable cause) {
            return Mockito.mock(QuoteClient.class, invocation -> nameOf(cause));
        }
    }

    @EnableAutoConfiguration
    @EnableCaching
    @EnableFeignClients(clients = {StockClient.class, PriceClient.class, BareClient.class, QuoteClient.class})
    @Import({NoStock.class, Causes.class, NoQuotes.class, Pages.class, ConcurrentMapCacheManager.class})
    static class Caller {}

    @RestController
    static class Pages {
        private final StockClient stock;
        private final BareClient bare;
        private final CircuitBreaker early;

        Pages(StockClient stock, BareClient bare, CircuitBreakerFactory<?, ?> factory) {
            this.stock = stock;
            this.bare = bare;
            this.early = factory.create("made.early");
        }

        @GetMapping("/stock")
        String stock() {
            return stock.slow();
        }

        @GetMapping("/bare")
        String bare() {
            return bare.get("echo");
        }
    }

    @BeforeAll
    static void start() {
        String route = "spring.cloud.gateway.server.webmvc.routes[0].";
        app = Peer.start(
                Caller.class,
                "peer=" + Peer.URL,
                ENABLED,
                "spring.cloud.openfeign.circuitbreaker.group.enabled=true",
                route + "id=peer",
                route + "uri=" + Peer.URL,
                route + "predicates[0]=Path=/do/**",
                route + "filters[0]=CircuitBreaker=route",
                "resilience.defaults.circuit-breakers.window=2",
                "resilience.circuit-breakers.stock-client-get-string.window=3",
                "resilience.circuit-breakers.quotes.window=100",
                "resilience.circuit-breakers.made-early.window=1",
                "resilience.circuit-breakers.bare.window=2",
                "resilience.circuit-breakers.route.standalone=true",
                "resilience.timeouts.stock-client-slow.duration=300ms");
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private static HttpResponse<String> page(String path) {
        URI uri = URI.create("http://127.0.0.1:" + Peer.portOf(app) + path);
        return HttpClient.newHttpClient()
                .sendAsync(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    private static CircuitBreaker breaker(String id) {
        return app.getBean(CircuitBreakerFactory.class).create(id);
    }

    private static String fail() {
        throw new IllegalStateException("broken");
    }

    private static String nameOf(Throwable error) {
        return error.getClass().getSimpleName();
    }

    @Test
    void theFallbackClassServesAndTheMethodsEntrySetsWhenTheBreakerOpens() {
        Peer.takeHits("broken");
        for (int i = 0; i < 5; i++) {
            assertThat(app.getBean(StockClient.class).get("broken")).isEqualTo("fallback");
        }
        assertThat(Peer.takeHits("broken")).isEqualTo(3);
    }

    @Test
    void aFallbackFactorySeesEveryExceptionButOnlyFailuresOpenTheBreaker() {
        PriceClient prices = app.getBean(PriceClient.class);
        for (int i = 0; i < 3; i++) {
            assertThat(prices.get("missing")).isEqualTo("NotFound");
        }
        assertThat(prices.get("broken")).isEqualTo("InternalServerError");
        prices.get("broken");
        assertThat(prices.get("echo")).isEqualTo("CircuitOpenException");
    }

    @Test
    void aTimeoutWithTheBreakersNameAppliesAndTheReplyIsMarkedDegraded() {
        HttpResponse<String> reply = page("/stock");
        assertThat(reply.body()).isEqualTo("fallback");
        assertThat(reply.headers().firstValue("Degraded")).hasValue("stock-client-slow");
    }

    @Test
    void aTimeoutAnnotationOnTheMethodLeadsToTheFallbackWhichMayBlock() {
        assertThat(app.getBean(StockClient.class).annotated()).isEqualTo("fallback");
        assertThat(app.getBean(MeterRegistry.class)
                        .get("resilience.calls")
                        .tags("name", "annotated", "outcome", "in-time")
                        .functionCounter()
                        .count())
                .isZero();
    }

    @Test
    void aLimitWithTheBreakersNameIsPassedOnceAndItsRefusalReachesFeignsFallback() {
        QuoteClient quotes = app.getBean(QuoteClient.class);
        assertThat(quotes.limited()).isEqualTo("GET null");
        assertThat(quotes.limited()).isEqualTo("RateLimitedException");
    }

    @Test
    void feignsFallbackHidesNoFailureFromARetryOrABreakerOnTheMethod() {
        QuoteClient quotes = app.getBean(QuoteClient.class);
        assertThat(quotes.retried("flaky")).isEqualTo("InternalServerError");
        assertThat(Peer.takeHits("flaky")).isEqualTo(2);
        assertThat(quotes.retried("missing")).isEqualTo("NotFound");
        assertThat(List.of(quotes.broken(), quotes.broken(), quotes.broken()))
                .containsExactly("InternalServerError", "InternalServerError", "CircuitOpenException");
    }

    @Test
    void feignsFallbackComesAfterAStaleValueAndIsNeitherKeptNorCached() {
        QuoteClient quotes = app.getBean(QuoteClient.class);
        assertThat(Stream.of("broken", "echo", "broken", "missing", "broken").map(quotes::kept))
                .containsExactly("InternalServerError", "GET null", "GET null", "NotFound", "InternalServerError");
        assertThat(Stream.of("down", "down").map(quotes::cached)).containsOnly("InternalServerError");
        assertThat(Peer.takeHits("down")).isEqualTo(2);
    }

    @Test
    void aFallbackThatTheMethodNamesReplacesFeignsForThatMethodOnly() {
        assertThat(app.getBean(QuoteClient.class).named()).isEqualTo("own, then NotFound");
    }

    @Test
    void restClientOnApacheDoesNotRepeatARequestThatWasShed() {
        Resilience resilience = app.getBean(Resilience.class);
        resilience.define(Kind.RETRY, "apache", Map.of("attempts", 3));
        RestClient client = app.getBean(RestClient.Builder.class)
                .requestFactory(new HttpComponentsClientHttpRequestFactory())
                .build();
        Peer.takeHits("shed");
        assertThatThrownBy(() -> resilience
                        .guard("apache")
                        .call(() -> client.get().uri(Peer.URL + "/do/shed").retrieve().body(String.class)))
                .isInstanceOf(HttpClientErrorException.TooManyRequests.class);
        assertThat(Peer.takeHits("shed")).isEqualTo(1);
    }

    @Test
    void aDeadlineAroundTheClientIsNotLiftedByItsFallback() {
        Resilience resilience = app.getBean(Resilience.class);
        resilience.define(Kind.TIMEOUT, "around", Map.of("duration", "100ms"));
        assertThatThrownBy(() -> resilience.guard("around").call(app.getBean(StockClient.class)::annotated))
                .isInstanceOf(DeadlineExceededException.class);
    }

    @Test
    void eachMethodsBreakerHasMetersUnderAReadableName() {
        assertThat(app.getBean(MeterRegistry.class).find("resilience.calls").meters())
                .extracting(meter -> meter.getId().getTag("name"))
                .contains("stock-client-get-string", "stock-client-slow", "price-client-get-string");
    }

    @Test
    void withNoFallbackABusinessErrorIsWrappedAndOpensNoBreakerFurtherOut() {
        Resilience resilience = app.getBean(Resilience.class);
        resilience.define(Kind.CIRCUIT_BREAKER, "outer", Map.of("window", 1));
        for (int i = 0; i < 3; i++) {
            assertThatThrownBy(() -> resilience.guard("outer").call(() -> app.getBean(BareClient.class).get("missing")))
                    .isInstanceOf(NoFallbackAvailableException.class)
                    .hasCauseInstanceOf(FeignException.NotFound.class);
        }
    }

    @Test
    void withNoFallbackAnOpenBreakerAnswers503AlsoInTheGatewayForMvc() {
        Resilience resilience = app.getBean(Resilience.class);
        assertThat(page("/do/echo").statusCode()).isEqualTo(200);
        List<Event> degraded = new CopyOnWriteArrayList<>();
        resilience.addListener(event -> {
            if (event.type() == Event.Type.DEGRADED) {
                degraded.add(event);
            }
        });
        resilience.change("circuit-breakers.bare.mode", "open");
        resilience.change("circuit-breakers.route.mode", "open");
        try {
            assertThat(page("/bare").statusCode()).isEqualTo(503);
            assertThat(page("/do/echo").statusCode()).isEqualTo(503);
            assertThat(degraded).isEmpty();
        } finally {
            resilience.reset("circuit-breakers.bare.mode");
        }
    }

    @Test
    void aBreakerThatABeanCreatesUsesItsEntry() {
        CircuitBreaker early = app.getBean(Pages.class).early;
        early.run(BreakerFactoryTest::fail, BreakerFactoryTest::nameOf);
        assertThatThrownBy(() -> early.run(() -> "sent")).hasCauseInstanceOf(CircuitOpenException.class);
    }

    @Test
    void noFallbackHidesAWriteWhoseOutcomeIsUnknown() {
        Supplier<String> write = () -> {
            throw new OutcomeUnknownException(null);
        };
        assertThatThrownBy(() -> breaker("write").run(write, BreakerFactoryTest::nameOf))
                .isInstanceOf(OutcomeUnknownException.class);
    }

    @Test
    void aFallbackThatThrowsRunsOnce() {
        int[] runs = {0};
        assertThatThrownBy(() -> breaker("throwing").run(BreakerFactoryTest::fail, error -> {
                    throw new IllegalArgumentException("run " + ++runs[0]);
                }))
                .hasMessage("run 1");
    }

    @Test
    void addressesThatDifferOnlyInTheirDotsHaveTheirOwnBreakers() {
        for (int i = 0; i < 2; i++) {
            breaker("10.0.1.11").run(BreakerFactoryTest::fail, BreakerFactoryTest::nameOf);
        }
        assertThat(breaker("10.0.1.11").run(() -> "sent", BreakerFactoryTest::nameOf)).isEqualTo("CircuitOpenException");
        assertThat(breaker("10.0.11.1").run(() -> "sent")).isEqualTo("sent");
    }

    @Test
    void reactiveBreakersOpenAndFallBackAlsoAfterTheFirstElement() {
        ReactiveCircuitBreakerFactory<?, ?> factory = app.getBean(ReactiveCircuitBreakerFactory.class);
        ReactiveCircuitBreaker breaker = factory.create("mono");
        Mono<String> call = breaker.run(Mono.fromSupplier(BreakerFactoryTest::fail), error -> Mono.just(nameOf(error)));
        assertThat(call.repeat(2).collectList().block())
                .containsExactly("IllegalStateException", "IllegalStateException", "CircuitOpenException");
        assertThatThrownBy(breaker.run(Mono.just("sent"))::block).isInstanceOf(NoFallbackAvailableException.class);

        Flux<String> broken = Flux.just("first").concatWith(Mono.fromSupplier(BreakerFactoryTest::fail));
        assertThat(factory.create("flux").run(broken, error -> Flux.just("rest")).collectList().block())
                .containsExactly("first", "rest");
    }

    @EnableAutoConfiguration
    static class Empty {}

    @Test
    void idsBeyondTheBoundGetNoBreakerButKeepTheirFallbacks() {
        try (var other = Peer.start(Empty.class)) {
            CircuitBreakerFactory<?, ?> factory = other.getBean(CircuitBreakerFactory.class);
            for (int i = 0; i < 1010; i++) {
                assertThat(factory.create("/orders/" + i).run(BreakerFactoryTest::fail, error -> "fallback"))
                        .isEqualTo("fallback");
            }
            assertThat(other.getBean(MeterRegistry.class).find("resilience.calls").meters().stream()
                            .map(meter -> meter.getId().getTag("name"))
                            .filter(name -> name.startsWith("orders-"))
                            .distinct())
                    .hasSize(1000);
        }
    }

    @Test
    void withTheStarterDisabledFallbacksStillServe() {
        try (var other = Peer.start(Caller.class, "peer=" + Peer.URL, ENABLED, "resilience.enabled=false")) {
            assertThat(other.getBean(StockClient.class).get("broken")).isEqualTo("fallback");
        }
    }

    @Test
    void aMisspeltMethodStopsStartUp() {
        assertThatThrownBy(() -> Peer.start(
                        Caller.class,
                        "peer=" + Peer.URL,
                        ENABLED,
                        "resilience.circuit-breakers.stock-client-get-strng.window=3"))
                .hasStackTraceContaining("Did you mean \"stock-client-get-string\"");
    }

    @Test
    void entriesApplyUnderLazyInitialization() {
        try (var other = Peer.start(
                Caller.class,
                "peer=" + Peer.URL,
                ENABLED,
                "spring.main.lazy-initialization=true",
                "resilience.circuit-breakers.price-client-get-string.mode=open")) {
            assertThat(other.getBean(PriceClient.class).get("echo")).isEqualTo("CircuitOpenException");
        }
    }

    /** Like Resilience4j's, it gives way to any factory that is defined before it. */
    @AutoConfiguration
    static class AnotherLibrary {
        @Bean
        @ConditionalOnMissingBean(CircuitBreakerFactory.class)
        CircuitBreakerFactory<?, ?> theirs() {
            return Mockito.mock(CircuitBreakerFactory.class);
        }
    }

    @EnableAutoConfiguration
    @ImportAutoConfiguration(AnotherLibrary.class)
    static class WithAnotherLibrary {}

    @Test
    void anotherLibrarysFactoryWins() {
        try (var other = Peer.start(WithAnotherLibrary.class)) {
            assertThat(other.getBeanNamesForType(CircuitBreakerFactory.class)).containsExactly("theirs");
        }
    }
}
