package dev.resilience.internal.refusals;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One record of a refusal.
 *
 * @param at milliseconds since 1970
 * @param route the request's method and pattern, never its raw path
 * @param method the guarded Java method
 * @param callers in the syntax of an access list, such as {@code user:ann}
 * @param count how many refusals of this caller by this guard it represents
 */
public record Refusal(
        long at,
        @Nullable String route,
        @Nullable String method,
        String guard,
        String reason,
        List<String> callers,
        @Nullable String traceId,
        long count) {

    public Refusal with(long otherTime, long otherCount) {
        return new Refusal(otherTime, route, method, guard, reason, callers, traceId, otherCount);
    }

    public Map<String, @Nullable Object> toMap(String instance) {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        map.put("at", at);
        map.put("instance", instance);
        map.put("route", route);
        map.put("method", method);
        map.put("guard", guard);
        map.put("reason", reason);
        map.put("callers", callers);
        map.put("traceId", traceId);
        map.put("count", count);
        return map;
    }
}
