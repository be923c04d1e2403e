package dev.resilience.internal.methods;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Retry;
import jakarta.servlet.http.HttpServletRequest;
import java.io.ByteArrayInputStream;
import java.io.FileNotFoundException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.io.InputStreamResource;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.BadSqlGrammarException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.ui.Model;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class StaleValuesTest {
    private final IllegalStateException down = new IllegalStateException("down");

    static class Source {
        volatile Supplier<?> next;

        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
        <T> T get() {
            return (T) next.get();
        }

        void fail(RuntimeException error) {
            next = () -> {
                throw error;
            };
        }
    }

    static class Shop {
        private final Source source;

        Shop(Source source) {
            this.source = source;
        }

        @Degradable(stale = "1m", staleScope = "everyone")
        Object plain() {
            return source.get();
        }

        @Degradable(stale = "1m", staleScope = "everyone")
        Optional<List<String>> optional() {
            return Optional.ofNullable(source.get());
        }

        @Degradable(stale = "1m", staleScope = "everyone")
        CompletableFuture<List<String>> future() {
            return CompletableFuture.supplyAsync(source::get);
        }

        @Degradable(stale = "1m", staleScope = "everyone")
        Mono<List<String>> mono() {
            return Mono.fromSupplier(source::get);
        }

        @Degradable(stale = "1m", staleScope = "everyone")
        Mono<ResponseEntity<List<String>>> reply() {
            return Mono.fromSupplier(() -> ResponseEntity.ok(source.get()));
        }

        @Degradable(stale = "1m", staleScope = "everyone", fallback = "nothing")
        Object withFallback() {
            return source.get();
        }

        Object nothing() {
            return "nothing";
        }

        @Degradable(stale = "1m", staleScope = "everyone")
        @Retry(attempts = 2, backoff = "0ms")
        Object retried() {
            return source.get();
        }

        @Degradable(stale = "1m", staleScope = "everyone", staleKey = "#id")
        Object byId(long id, HttpServletRequest request) {
            return source.get();
        }

        @GetMapping
        @Degradable(stale = "1m", staleScope = "everyone")
        Object search(@RequestParam Map<String, String> filter) {
            return source.get();
        }
    }

    @SuppressWarnings({"unchecked", "ImmutableEnumChecker"})
    enum Wrapper {
        NONE(shop -> (List<String>) shop.plain()),
        OPTIONAL(shop -> shop.optional().orElse(null)),
        FUTURE(shop -> shop.future().join()),
        MONO(shop -> shop.mono().block()),
        REPLY(shop -> shop.reply().block().getBody());

        final Function<Shop, List<String>> read;

        Wrapper(Function<Shop, List<String>> read) {
            this.read = read;
        }
    }

    private final Source source = new Source();

    private void run(Consumer<Shop> test) {
        Apps.with(Shop.class)
                .withBean(Source.class, () -> source)
                .run(context -> test.accept(context.getBean(Shop.class)));
    }

    @ParameterizedTest
    @EnumSource
    void eachCallerGetsItsOwnListUntilAnEmptyResultReplacesIt(Wrapper wrapper) {
        run(shop -> {
            source.next = () -> new ArrayList<>(List.of("tea"));
            wrapper.read.apply(shop).add("ann's coupon");
            source.fail(down);
            wrapper.read.apply(shop).add("bob's coupon");
            assertThat(wrapper.read.apply(shop)).containsExactly("tea");

            source.next = () -> null;
            assertThat(wrapper.read.apply(shop)).isNull();
            source.fail(down);
            assertThat(wrapper.read.apply(shop)).isNull();
        });
    }

    @Test
    void aDeletedRowIsNeverServedAgain() {
        EmbeddedDatabase database = new EmbeddedDatabaseBuilder()
                .setType(EmbeddedDatabaseType.H2)
                .generateUniqueName(true)
                .build();
        JdbcTemplate jdbc = new JdbcTemplate(database);
        jdbc.execute("create table docs as select 'secret' text");
        source.next = () -> jdbc.queryForObject("select text from docs", String.class);
        run(shop -> {
            assertThat(shop.plain()).isEqualTo("secret");
            jdbc.update("delete from docs");
            assertThatThrownBy(shop::plain).hasMessageContaining("Incorrect result size");
            database.shutdown();
            assertThatThrownBy(shop::plain).hasMessageContaining("docs");
        });
    }

    static Stream<RuntimeException> denials() {
        return Stream.of(
                new UncheckedIOException(new NoSuchFileException("contract.pdf")),
                new UncheckedIOException(new FileNotFoundException("contract.pdf")),
                new UncheckedIOException(new AccessDeniedException("contract.pdf")),
                new SecurityException("Ann has left the project"),
                new NoSuchElementException("order 7"),
                new BadSqlGrammarException("query", "select 1", new SQLException("permission denied", "42501")),
                new HttpClientErrorException(HttpStatus.UNAUTHORIZED),
                new HttpClientErrorException(HttpStatus.FORBIDDEN),
                new IllegalStateException(new HttpClientErrorException(HttpStatus.FORBIDDEN)),
                new IllegalStateException(new HttpClientErrorException(HttpStatus.NOT_FOUND)));
    }

    @ParameterizedTest
    @MethodSource("denials")
    void aDenialIsNeverAnsweredWithTheValueAndDropsIt(RuntimeException denial) {
        run(shop -> {
            source.next = () -> "secret";
            shop.plain();
            shop.withFallback();
            source.fail(denial);
            assertThatThrownBy(shop::plain).isSameAs(denial);
            assertThat(shop.withFallback()).isEqualTo("nothing");
            source.fail(down);
            assertThatThrownBy(shop::plain).isSameAs(down);
        });
    }

    @Test
    void anExhaustedPoolIsAnOutageAndGetsTheValue() {
        NoSuchElementException exhausted = new NoSuchElementException("Timeout waiting for idle object");
        exhausted.setStackTrace(new StackTraceElement[] {
            new StackTraceElement("org.apache.commons.pool2.impl.GenericObjectPool", "borrowObject", null, -1)
        });
        run(shop -> {
            source.next = () -> "tea";
            shop.plain();
            source.fail(new IllegalStateException(exhausted));
            assertThat(shop.plain()).isEqualTo("tea");
        });
    }

    @Test
    void aDenialCountsAlthoughTheRetryFailsForAnotherReason() {
        run(shop -> {
            source.next = () -> "secret";
            shop.retried();
            Iterator<RuntimeException> errors = List.of(new HttpClientErrorException(HttpStatus.FORBIDDEN), down)
                    .iterator();
            source.next = () -> {
                throw errors.next();
            };
            assertThatThrownBy(shop::retried).isSameAs(down);
        });
    }

    @Test
    void aStaleReplyKeepsItsStatusAndHeadersButSetsNoCookie() {
        run(shop -> {
            source.next = () -> ResponseEntity.accepted()
                    .header("Set-Cookie", "session=ann")
                    .header("Content-Language", "zh")
                    .body("page");
            assertThat(((ResponseEntity<?>) shop.plain()).getHeaders().get("Set-Cookie"))
                    .containsExactly("session=ann");
            source.fail(down);
            assertThat(shop.plain())
                    .isEqualTo(ResponseEntity.accepted()
                            .header("Content-Language", "zh")
                            .body("page"));
        });
    }

    @Test
    void aReplyThatRejectsTheRequestDropsTheValueAndIsNotKept() {
        run(shop -> {
            source.next = () -> ResponseEntity.ok("secret");
            shop.plain();
            source.next = () -> ResponseEntity.status(403).body("not for ann");
            shop.plain();
            source.fail(down);
            assertThatThrownBy(shop::plain).isSameAs(down);
        });
    }

    static Stream<Object> unfitResults() {
        return Stream.concat(
                Stream.of(500, 503, 206, 304, 408, 429)
                        .map(status -> ResponseEntity.status(status).build()),
                Stream.of(ProblemDetail.forStatus(502)));
    }

    @ParameterizedTest
    @MethodSource("unfitResults")
    void aFailedOrPartialReplyLeavesTheLastGoodOneInPlace(Object unfit) {
        run(shop -> {
            source.next = () -> ResponseEntity.ok("page");
            shop.plain();
            source.next = () -> unfit;
            shop.plain();
            source.fail(down);
            assertThat(shop.plain()).isEqualTo(ResponseEntity.ok("page"));
        });
    }

    @Test
    void aStreamThatTheDeclaredTypeHidesIsNotServedASecondTime() {
        run(shop -> {
            Object download = ResponseEntity.ok(new InputStreamResource(new ByteArrayInputStream(new byte[1])));
            source.next = () -> download;
            assertThat(shop.plain()).isSameAs(download);
            source.fail(down);
            assertThatThrownBy(shop::plain).isSameAs(down);
        });
    }

    @Test
    void aHandlerThatTakesTheRequestOrAMapOfParametersWorksByItsKey() {
        run(shop -> {
            source.next = () -> "kept";
            shop.byId(1, new MockHttpServletRequest());
            shop.search(Map.of("q", "tea"));
            source.fail(down);
            assertThat(shop.byId(1, new MockHttpServletRequest())).isEqualTo("kept");
            assertThat(shop.search(Map.of("q", "tea"))).isEqualTo("kept");
        });
    }

    static class TakesExchange {
        @Degradable(stale = "1m", staleScope = "everyone")
        String load(ServerWebExchange exchange) {
            return "";
        }
    }

    record Lookup(long id, Optional<HttpServletRequest> request) {}

    static class HoldsRequest {
        @Degradable(stale = "1m", staleScope = "everyone")
        String load(Lookup lookup) {
            return "";
        }
    }

    static class KeyIsRequest {
        @Degradable(stale = "1m", staleScope = "everyone", staleKey = "#request")
        String load(HttpServletRequest request) {
            return "";
        }
    }

    static class ElementsWithoutEquals {
        @Degradable(stale = "1m", staleScope = "everyone")
        String load(List<Source> sources) {
            return "";
        }
    }

    static class FillsModel {
        @Degradable(stale = "1m", staleScope = "everyone", staleKey = "#id")
        String page(long id, Model model) {
            return "page";
        }
    }

    static class FillsModelAsMap {
        @GetMapping
        @Degradable(stale = "1m", staleScope = "everyone")
        String page(Map<String, Object> model) {
            return "page";
        }
    }

    static class StreamInReply {
        @Degradable(stale = "1m", staleScope = "everyone")
        ResponseEntity<InputStreamResource> load() {
            return null;
        }
    }

    static class FluxInReply {
        @Degradable(stale = "1m", staleScope = "everyone")
        Mono<ResponseEntity<Flux<String>>> load() {
            return Mono.empty();
        }
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                Arguments.of(TakesExchange.class, "each call has a new ServerWebExchange"),
                Arguments.of(HoldsRequest.class, "each call has a new HttpServletRequest"),
                Arguments.of(KeyIsRequest.class, "gives a HttpServletRequest"),
                Arguments.of(ElementsWithoutEquals.class, "Source has no equals"),
                Arguments.of(FillsModel.class, "puts part of its result in the Model"),
                Arguments.of(FillsModelAsMap.class, "puts part of its result in the Map"),
                Arguments.of(StreamInReply.class, "read only once"),
                Arguments.of(FluxInReply.class, "read only once"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMethodOnWhichStaleValuesCannotWorkStopsStartUp(Class<?> bean, String message) {
        assertThat(Apps.mistakesOf(Apps.with(bean))).singleElement().asString().contains(message);
    }

    static class Carts {
        @Degradable(stale = "1m")
        String cart() {
            return "";
        }
    }

    @Test
    void withNoKnownUsersTheAdviceBeginsWithACallerResolver() {
        // Spring Security is on this class path, so it is the tenants that are unknown.
        assertThat(Apps.mistakesOf(
                        Apps.with(Carts.class).withPropertyValues("resilience.features.carts-cart.stale-scope=tenant")))
                .singleElement()
                .asString()
                .containsSubsequence("@Bean CallerResolver", "\"everyone\"");
    }
}
