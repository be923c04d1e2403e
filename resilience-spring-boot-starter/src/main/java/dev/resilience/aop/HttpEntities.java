package dev.resilience.aop;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;

/** Looks into HTTP replies that are to be stale values. It is loaded only where spring-web is present. */
final class HttpEntities {
    private HttpEntities() {}

    /** The copy sets no cookie: that was for the first caller, and may be a session that has since ended. */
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

    static boolean isClientError(Object result) {
        return result instanceof ResponseEntity<?> reply
                && reply.getStatusCode().is4xxClientError();
    }
}
