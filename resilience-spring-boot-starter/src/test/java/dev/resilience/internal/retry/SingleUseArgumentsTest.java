package dev.resilience.internal.retry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.Server;
import dev.resilience.annotation.Retry;
import jakarta.servlet.http.HttpServletRequest;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.InputStreamResource;
import org.springframework.mock.web.MockMultipartFile;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class SingleUseArgumentsTest {
    record Part(InputStream content) {}

    record Upload(String name, List<Part> parts) {}

    static class Store {
        @Retry(backoff = "0ms")
        public void put(Object content, Runnable work) {
            work.run();
        }

        @Retry(backoff = "0ms", idempotent = true)
        public void putAgain(Object content, Runnable work) {
            work.run();
        }

        @Retry(backoff = "0ms", retryOn = IOException.class)
        public void putOnIoErrors(Object content, Runnable work) {
            work.run();
        }
    }

    private static InputStream stream() {
        return new ByteArrayInputStream(new byte[1]);
    }

    static List<Object> singleUse() {
        return List.of(
                stream(),
                new StringReader("text"),
                new StringWriter(),
                List.of(1).iterator(),
                Stream.of(1),
                ByteBuffer.allocate(1),
                new InputStreamResource(stream()),
                Optional.of(stream()),
                Map.of("file", List.of(stream())),
                new Upload("photos", List.of(new Part(stream()))));
    }

    static List<Object> reusable() {
        return List.of(
                "text",
                new byte[1],
                List.of(1),
                new ByteArrayResource(new byte[1]),
                new MockMultipartFile("file", new byte[1]),
                new Upload("none", List.of()),
                Mono.just(1));
    }

    private static int attempts(Function<Store, BiConsumer<Object, Runnable>> method, Object argument, Runnable use) {
        AtomicInteger attempts = new AtomicInteger();
        Apps.with(Store.class)
                .run(context -> assertThatThrownBy(() -> method.apply(context.getBean(Store.class))
                                .accept(argument, () -> {
                                    attempts.incrementAndGet();
                                    use.run();
                                    throw new UncheckedIOException(new IOException("reset"));
                                }))
                        .isInstanceOf(UncheckedIOException.class));
        return attempts.get();
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("singleUse")
    void aCallWithAnArgumentThatCanBeReadOnceIsNotRepeated(Object argument) {
        assertThat(attempts(store -> store::putAgain, argument, () -> {})).isOne();
    }

    @ParameterizedTest
    @MethodSource("reusable")
    void aCallWithAnyOtherArgumentIsRepeated(Object argument) {
        assertThat(attempts(store -> store::put, argument, () -> {})).isEqualTo(3);
    }

    @Test
    void aPublisherIsSubscribedToAgainOnlyIfTheMethodIsIdempotent() {
        assertThat(attempts(store -> store::put, Flux.just(1, 2), () -> {})).isOne();
        assertThat(attempts(store -> store::putAgain, Flux.just(1, 2), () -> {}))
                .isEqualTo(3);
    }

    @RestController
    static class Api {
        private final AtomicInteger attempts = new AtomicInteger();

        @RequestMapping("/flaky")
        @Retry(backoff = "0ms")
        public String flaky(HttpServletRequest request) throws IOException {
            int length = request.getInputStream().readAllBytes().length;
            if (attempts.incrementAndGet() % 2 == 1) {
                throw new IllegalStateException("once");
            }
            return length + " bytes";
        }
    }

    @Test
    void aHandlerThatTakesTheRequestIsRepeatedOnlyIfThatHasNoBody() {
        try (Server server = new Server(WebApplicationType.SERVLET, List.of(Api.class))) {
            assertThat(server.get("/flaky").body()).isEqualTo("0 bytes");
            assertThat(server.post("/flaky", "{}").statusCode()).isEqualTo(500);
        }
    }

    @Test
    void aCallThatDrainedACollectionIsNotRepeated() {
        Queue<Integer> queue = new ArrayDeque<>(List.of(1, 2));
        assertThat(attempts(store -> store::put, queue, queue::remove)).isOne();
    }

    @Test
    void retryOnMatchesACause() {
        assertThat(attempts(store -> store::putOnIoErrors, "text", () -> {})).isEqualTo(3);
    }
}
