package dev.resilience.actuator;

import dev.resilience.core.internal.NamedPolicy;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** What the endpoints' replies have in common. */
final class Replies {
    private Replies() {}

    /** Boot's own error body hides the reason, so a mistake is answered with a body that gives it. */
    static WebEndpointResponse<Map<String, Object>> or(int status, Supplier<Map<String, Object>> reply) {
        try {
            return new WebEndpointResponse<>(reply.get());
        } catch (IllegalArgumentException e) {
            return new WebEndpointResponse<>(Map.of("error", String.valueOf(e.getMessage())), status);
        }
    }

    static Map<String, Object> live(NamedPolicy<?> policy) {
        Map<String, Object> live = new LinkedHashMap<>(policy.state());
        Map<String, Long> counts = new LinkedHashMap<>();
        policy.counts().forEach((outcome, count) -> counts.put(outcome, count.sum()));
        live.put("counts", counts);
        return live;
    }
}
