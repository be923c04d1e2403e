package dev.resilience.web;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpRequest;

/**
 * Supplies the body of the reply to a request that was refused or ran out of time, by a rule, an access list, overload
 * control or an annotation. Declare one as a bean.
 *
 * <pre>{@code
 * @Bean
 * RefusalWriter refusals() {
 *     return refusal -> Result.error(refusal.status(), refusal.detail());
 * }
 * }</pre>
 *
 * <p>It runs for every refusal, under WebFlux on the event loop, so it must be quick, thread-safe and never block. It is
 * not asked for the actuator, for a browser that gets one of the application's error pages, or for an exception that an
 * {@code @ExceptionHandler} names.
 *
 * <p>A request whose {@code Accept} header begins with {@code text/html} and lists no JSON gets the application's error
 * page: a template or static file such as {@code error/429.html}, Boot's {@code error} view, or an {@code
 * ErrorController}. With none, it gets this writer's reply, or else Boot's whitelabel page.
 */
@FunctionalInterface
public interface RefusalWriter {
    /**
     * Why a request was ended.
     *
     * @param status the status that the reply has, unless the writer changes it
     * @param reason such as {@code rate-limited}, {@code deadline-exceeded} or {@code denied}
     * @param guard the guard's name, or null if no guard ended the request, as for a caller on the deny list
     * @param detail one sentence in English, which repeats nothing from the request
     * @param retryAfter how long until the same request may succeed, if that is known
     */
    record Refusal(
            int status,
            String reason,
            @Nullable String guard,
            String detail,
            Optional<Duration> retryAfter,
            HttpRequest request) {}

    /**
     * Returns the body, which the application's message converters or codecs write as JSON. A {@code String} is sent as
     * plain text. A {@code ResponseEntity} also sets the status, and adds or replaces headers, {@code Content-Type}
     * included. No {@code ResponseBodyAdvice} is applied.
     *
     * <p>If it returns null or throws, the reply is the usual {@code application/problem+json}.
     *
     * <p>With a status of 200 a refusal still counts as one, and keeps {@code Retry-After}, {@code Resilience-Shed} and
     * {@code Cache-Control: no-store}. But gateways and calling services look only at the status, so they no longer
     * back off.
     */
    @Nullable
    Object body(Refusal refusal);
}
