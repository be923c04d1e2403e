package dev.resilience.internal.failures;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.BusinessError;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import jakarta.validation.ConstraintViolationException;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.http.HttpStatus;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.authentication.AuthenticationServiceException;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import org.springframework.web.server.ResponseStatusException;

class BusinessErrorsTest {
    @BusinessError
    static class SoldOut extends RuntimeException {}

    @ResponseStatus(HttpStatus.NOT_FOUND)
    static class Missing extends RuntimeException {}

    static class Service {
        @Degradable(fallback = "instead")
        @CircuitBreaker(name = "service", window = "5", ignore = ArithmeticException.class)
        String call(RuntimeException error) {
            throw error;
        }

        String instead() {
            return "fallback";
        }
    }

    static Stream<RuntimeException> businessErrors() {
        return Stream.of(
                new SoldOut() {},
                new Missing(),
                new ArithmeticException(),
                new NoSuchElementException(),
                new AccessDeniedException("no"),
                new BadCredentialsException("no"),
                new ConstraintViolationException(Set.of()),
                new ResponseStatusException(HttpStatus.FORBIDDEN),
                new HttpClientErrorException(HttpStatus.NOT_FOUND),
                new WebClientResponseException(409, "Conflict", null, null, null),
                new CompletionException(new SoldOut()));
    }

    @ParameterizedTest
    @MethodSource("businessErrors")
    void aBusinessErrorReachesTheCallerEveryTime(RuntimeException error) {
        Apps.with(Service.class)
                .withPropertyValues("resilience.business-errors=java.util.NoSuchElementException")
                .run(context -> {
                    for (int i = 0; i < 100; i++) {
                        assertThatThrownBy(() -> context.getBean(Service.class).call(error))
                                .isSameAs(error);
                    }
                });
    }

    static Stream<RuntimeException> failures() {
        return Stream.of(
                new IllegalStateException(),
                new AuthenticationServiceException("store is down"),
                new ResponseStatusException(HttpStatus.BAD_GATEWAY),
                new HttpClientErrorException(HttpStatus.UNAUTHORIZED),
                new HttpClientErrorException(HttpStatus.TOO_MANY_REQUESTS),
                new WebClientResponseException(403, "Forbidden", null, null, null));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void aFailureGetsTheFallbackAndOpensTheBreaker(RuntimeException error) {
        Apps.with(Service.class).run(context -> {
            for (int i = 0; i < 7; i++) {
                assertThat(context.getBean(Service.class).call(error)).isEqualTo("fallback");
            }
            assertThat(Apps.count(context.getBean(Engine.class), Kind.CIRCUIT_BREAKER, "service", "refused"))
                    .isEqualTo(2);
        });
    }
}
