package dev.resilience.internal.failures;

import dev.resilience.core.FailedResultException;
import dev.resilience.internal.support.GetterByName;
import dev.resilience.internal.support.HeaderNames;
import dev.resilience.internal.support.TypeMatcher;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;

/** Classifies an exception or a result by the HTTP status that it carries. */
public final class HttpErrors {
    /**
     * From a dependency, these mean that we are misconfigured or that it is overloaded, not that our caller made a
     * mistake.
     */
    private static final Set<Integer> FAILURE_4XX = Set.of(401, 403, 408, 429);

    private static final TypeMatcher CARRIES_REPLY_IN_CAUSE =
            new TypeMatcher("feign.RetryableException", ExceptionClassifier.NO_FALLBACK);

    /** A gateway's CircuitBreaker filter throws these for the statuses that its route lists as failures. */
    private static final TypeMatcher LISTED_STATUS = new TypeMatcher(
            "org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory$CircuitBreakerStatusCodeException",
            "org.springframework.cloud.gateway.server.mvc.filter.CircuitBreakerFilterFunctions$CircuitBreakerStatusCodeException");

    /** The clients share no exception type: Spring's have getStatusCode(), and Feign's has status(). */
    private static final GetterByName STATUS = new GetterByName(
            getter -> getter.getReturnType() == int.class
                    || HttpStatusCode.class.isAssignableFrom(getter.getReturnType()),
            "getStatusCode",
            "statusCode",
            "status");

    /** RestClient's exceptions have getResponseHeaders(), WebClient's getHeaders(), and Feign's responseHeaders(). */
    private static final GetterByName HEADERS = new GetterByName(
            getter -> getter.getReturnType() == HttpHeaders.class
                    || (getter.getReturnType() == Map.class && getter.getName().equals("responseHeaders")),
            "getResponseHeaders",
            "getHeaders",
            "responseHeaders");

    private HttpErrors() {}

    private static Optional<String> header(Throwable error, String name) {
        if (error instanceof FailedResultException failed && failed.result() instanceof ResponseEntity<?> reply) {
            return Optional.ofNullable(reply.getHeaders().getFirst(name)).map(String::strip);
        }
        Throwable cause = error.getCause();
        return Optional.ofNullable(HEADERS.read(error))
                .flatMap(headers -> headers instanceof HttpHeaders httpHeaders
                        ? Optional.ofNullable(httpHeaders.getFirst(name))
                        : first((Map<?, ?>) headers, name))
                .map(String::strip)
                .or(() -> cause != null && CARRIES_REPLY_IN_CAUSE.matchesInstance(error)
                        ? header(cause, name)
                        : Optional.empty());
    }

    private static Optional<String> first(Map<?, ?> headers, String name) {
        return headers.entrySet().stream()
                .filter(header -> name.equalsIgnoreCase(String.valueOf(header.getKey())))
                .flatMap(header -> header.getValue() instanceof Collection<?> values ? values.stream() : Stream.empty())
                .map(String::valueOf)
                .findFirst();
    }

    /** Whether a dependency shed this call to make room for more important ones, which is no sign that it is broken. */
    public static boolean wasShed(Throwable error) {
        return isShedPriority(header(error, HeaderNames.SHED).orElse(null));
    }

    /** Whether this value of a reply's {@code Resilience-Shed} header says that the call was shed. */
    public static boolean isShedPriority(@Nullable String value) {
        return value != null && value.strip().matches("(?i)P[123]");
    }

    /** The wait in a reply's Retry-After header, given as seconds or as a date. Any other value means no wait. */
    public static long retryAfterNanos(Throwable error) {
        String value = header(error, HttpHeaders.RETRY_AFTER).orElse("0");
        if (value.matches("[0-9]+")) {
            return (long) (Double.parseDouble(value) * 1e9);
        }
        try {
            Instant date = DateTimeFormatter.RFC_1123_DATE_TIME.parse(value, Instant::from);
            return Math.max(0, TimeUnit.NANOSECONDS.convert(Duration.between(Instant.now(), date)));
        } catch (DateTimeException unreadable) {
            return 0;
        }
    }

    static boolean isBusinessError(Throwable error) {
        if (LISTED_STATUS.matchesInstance(error)) {
            return false;
        }
        Optional<HttpStatusCode> own = ownStatus(error);
        if (own.isPresent()) {
            return own.get().is4xxClientError();
        }
        int status = carriedStatus(error);
        return status / 100 == 4 && !FAILURE_4XX.contains(status);
    }

    /** Whether the exception declares a 5xx reply for itself. */
    static boolean isServerError(Throwable error) {
        return ownStatus(error).filter(HttpStatusCode::is5xxServerError).isPresent();
    }

    private static Optional<HttpStatusCode> ownStatus(Throwable error) {
        return error instanceof ErrorResponse own
                ? Optional.of(own.getStatusCode())
                : Optional.ofNullable(
                                AnnotatedElementUtils.findMergedAnnotation(error.getClass(), ResponseStatus.class))
                        .map(ResponseStatus::code);
    }

    /** Whether a dependency's reply says that it failed, as opposed to rejecting a bad request or shedding the call. */
    public static boolean isFailedReply(HttpStatusCode status, HttpHeaders headers) {
        return (status.is5xxServerError() || FAILURE_4XX.contains(status.value()))
                && !isShedPriority(headers.getFirst(HeaderNames.SHED));
    }

    /** Whether a result is a reply with a 5xx status. */
    public static boolean isFailedResult(Object result) {
        return result instanceof ResponseEntity<?> reply
                ? reply.getStatusCode().is5xxServerError() && isFailedReply(reply.getStatusCode(), reply.getHeaders())
                : result instanceof ProblemDetail problem && problem.getStatus() / 100 == 5;
    }

    /** Whether a dependency answered 401 or 403. */
    static boolean deniesAccess(Throwable error) {
        int status = carriedStatus(error);
        return status == 401 || status == 403;
    }

    /** The status of the dependency's reply that this exception reports, or 0. */
    private static int carriedStatus(Throwable error) {
        Object status = Objects.requireNonNullElse(STATUS.read(error), 0);
        return status instanceof HttpStatusCode code ? code.value() : (Integer) status;
    }
}
