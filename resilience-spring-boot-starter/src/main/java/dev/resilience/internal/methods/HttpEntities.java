package dev.resilience.internal.methods;

import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;

/** Inspects and copies HTTP responses that may become stale values. It is loaded only if spring-web is present. */
final class HttpEntities {
    /**
     * Partial Content, Not Modified, Request Timeout and Too Many Requests: these neither return nor deny the resource.
     */
    private static final Set<Integer> INCONCLUSIVE_STATUSES = Set.of(206, 304, 408, 429);

    private HttpEntities() {}

    /** The copy sets no cookie. A cookie was meant for the first caller, and may belong to a session that has ended. */
    static Object copy(Object result, Function<@Nullable Object, @Nullable Object> copyBody) {
        if (result.getClass() != ResponseEntity.class && result.getClass() != HttpEntity.class) {
            return result;
        }
        HttpEntity<?> entity = (HttpEntity<?>) result;
        return (entity instanceof ResponseEntity<?> reply
                        ? ResponseEntity.status(reply.getStatusCode())
                        : ResponseEntity.ok())
                .headers(headers -> entity.getHeaders().forEach((name, values) -> {
                    if (!name.equalsIgnoreCase(HttpHeaders.SET_COOKIE)) {
                        values.forEach(value -> headers.add(name, value));
                    }
                }))
                .body(copyBody.apply(entity.getBody()));
    }

    static boolean isRejection(Object result) {
        return statusOf(result) / 100 == 4 && !isUnfitToKeep(result);
    }

    static boolean isUnfitToKeep(Object result) {
        int status = statusOf(result);
        return status / 100 == 5 || INCONCLUSIVE_STATUSES.contains(status);
    }

    private static int statusOf(Object result) {
        if (result instanceof ResponseEntity<?> reply) {
            return reply.getStatusCode().value();
        }
        return result instanceof ProblemDetail problem ? problem.getStatus() : HttpStatus.OK.value();
    }
}
