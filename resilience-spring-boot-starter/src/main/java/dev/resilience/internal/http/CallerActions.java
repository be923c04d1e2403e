package dev.resilience.internal.http;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.settings.Per;
import dev.resilience.internal.support.CallerNames;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lists the changes that would block, unblock or limit a caller, so that the console never has to parse a caller's
 * text.
 */
record CallerActions(Engine engine, HttpRuleEngine rules) {
    private static final Set<String> KINDS = Set.of("ip", "user", "tenant");

    private record Limit(String name, String key, String per) {}

    Map<String, Object> of(Stream<String> callers) {
        List<Limit> limits = engine.guards()
                .filter(guard -> guard.kind().is(Kind.RATE_LIMIT))
                .flatMap(guard -> Stream.ofNullable(guard.text("per"))
                        .map(per -> new Limit(
                                guard.name(), guard.key(), Per.valueOf(per).toString())))
                .toList();
        Map<String, Object> actions = new LinkedHashMap<>();
        callers.distinct().forEach(caller -> actions.put(caller, of(caller, limits)));
        return actions;
    }

    private Map<String, @Nullable Object> of(String caller, List<Limit> limits) {
        int colon = caller.indexOf(':');
        String kind = caller.substring(0, Math.max(0, colon));
        String name = caller.substring(colon + 1);
        boolean exact = KINDS.contains(kind) && CallerNames.isExact(name);
        Map<String, @Nullable Object> actions = new LinkedHashMap<>();
        actions.put("block", exact && CallerList.canHold(caller) ? caller : null);
        actions.put("blockedBy", rules.denyList().entriesFor(caller));
        actions.put("per", exact ? kind : null);
        actions.put("key", exact ? keyFor(kind, caller, name) : null);
        actions.put(
                "limits",
                limits.stream()
                        // A limit per user counts anonymous callers by their address.
                        .filter(limit ->
                                exact && (limit.per.equals(kind) || (limit.per.equals("user") && kind.equals("ip"))))
                        .map(limit -> Map.of(
                                "name",
                                limit.name,
                                "setting",
                                limit.key + ".overrides[" + keyFor(limit.per, caller, name) + "]"))
                        .toList());
        return actions;
    }

    private static String keyFor(String per, String caller, String name) {
        return per.equals("user") ? caller : name;
    }
}
