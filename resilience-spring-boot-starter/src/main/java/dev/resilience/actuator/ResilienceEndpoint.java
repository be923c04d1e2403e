package dev.resilience.actuator;

import dev.resilience.aop.Catalog;
import dev.resilience.core.Kind;
import dev.resilience.core.internal.NamedPolicy;
import dev.resilience.core.internal.Tunable;
import dev.resilience.core.settings.Names;
import dev.resilience.observe.EventLog;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** Every guard: its live state, the methods that it guards, and each setting with where it came from. */
@Endpoint(id = "resilience", defaultAccess = Access.READ_ONLY)
public class ResilienceEndpoint {
    private final Catalog catalog;
    private final EventLog events;

    public ResilienceEndpoint(Catalog catalog, EventLog events) {
        this.events = events;
        this.catalog = catalog;
    }

    @ReadOperation
    public Map<String, Object> all() {
        Map<String, Object> all = new LinkedHashMap<>();
        Stream.of(Kind.values()).forEach(kind -> all.put(kind.key(), guards(kind)));
        catalog.registry().sections().forEach(section -> all.put(section.key(), Map.of("settings", settings(section))));
        return all;
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> kind(@Selector String kind) {
        return Replies.or(
                WebEndpointResponse.STATUS_NOT_FOUND,
                () -> kind.equals("events") ? Map.of("events", events.recent()) : guards(kindOf(kind)));
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> one(@Selector String kind, @Selector String name) {
        return Replies.or(
                WebEndpointResponse.STATUS_NOT_FOUND,
                () -> describe(catalog.registry().get(kindOf(kind), name)));
    }

    private static Kind kindOf(String key) {
        return Kind.of(key)
                .orElseThrow(() -> new IllegalArgumentException("There is no kind \"" + key + "\"."
                        + Names.suggest(
                                key, Stream.of(Kind.values()).map(Kind::key).toList())));
    }

    private Map<String, Object> guards(Kind kind) {
        Map<String, Object> guards = new LinkedHashMap<>();
        catalog.registry()
                .policies()
                .filter(policy -> policy.kind() == kind)
                .forEach(policy -> guards.put(policy.name(), describe(policy)));
        return guards;
    }

    private Map<String, Object> describe(NamedPolicy<?> policy) {
        Map<String, Object> guard = Replies.live(policy);
        List<String> methods = catalog.methodsOf(policy);
        Map<String, Object> settings = settings(policy);
        // What belongs to a method is shown beside it. Its built-in default says nothing about the whole guard.
        settings.keySet()
                .removeIf(key -> !methods.isEmpty()
                        && policy.schema().key(key).perMethod()
                        && !policy.stated().containsKey(key));
        guard.put("methods", methods);
        guard.put("settings", settings);
        return guard;
    }

    private static Map<String, Object> settings(Tunable<?> owner) {
        Map<String, Object> settings = new LinkedHashMap<>();
        owner.effective()
                .forEach((key, value) ->
                        settings.put(key, new TreeMap<>(Map.of("value", value.text(), "from", value.origin()))));
        return settings;
    }
}
