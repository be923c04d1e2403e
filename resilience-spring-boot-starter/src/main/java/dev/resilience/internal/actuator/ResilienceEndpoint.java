package dev.resilience.internal.actuator;

import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.LiveSettings;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.internal.fleet.InstanceName;
import dev.resilience.internal.methods.GuardCompiler;
import dev.resilience.internal.observe.EventLog;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** Every guard: its live state, the methods that it guards, and each setting with where it came from. */
@Endpoint(id = "resilience", defaultAccess = Access.READ_ONLY)
public class ResilienceEndpoint {
    private final GuardCompiler compiler;
    private final EventLog events;
    private final InstanceName instance;

    public ResilienceEndpoint(GuardCompiler compiler, EventLog events, InstanceName instance) {
        this.instance = instance;
        this.events = events;
        this.compiler = compiler;
    }

    @ReadOperation
    public Map<String, Object> all() {
        Map<String, Object> all = new LinkedHashMap<>();
        GuardKind.all().forEach(kind -> all.put(kind.key(), guards(kind)));
        compiler.engine().sections().forEach(section -> all.put(section.key(), Map.of("settings", settings(section))));
        all.put("instance", instance.toMap());
        return all;
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> kind(@Selector String kind) {
        return EndpointResponses.orError(
                WebEndpointResponse.STATUS_NOT_FOUND,
                () -> kind.equals("events") ? Map.of("events", events.recent()) : guards(kindOf(kind)));
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> one(@Selector String kind, @Selector String name) {
        return EndpointResponses.orError(
                WebEndpointResponse.STATUS_NOT_FOUND,
                () -> describe(compiler.engine().get(kindOf(kind), name)));
    }

    private static GuardKind kindOf(String key) {
        return GuardKind.find(key)
                .orElseThrow(() -> new IllegalArgumentException("There is no kind \"" + key + "\"."
                        + Names.suggest(
                                key,
                                GuardKind.all().stream().map(GuardKind::key).toList())));
    }

    private Map<String, Object> guards(GuardKind kind) {
        Map<String, Object> guards = new LinkedHashMap<>();
        compiler.engine()
                .guards()
                .filter(guard -> guard.kind().equals(kind))
                .forEach(guard -> guards.put(guard.name(), describe(guard)));
        return guards;
    }

    private Map<String, Object> describe(NamedGuard<?> guard) {
        Map<String, Object> description = EndpointResponses.stateAndCounts(guard);
        List<String> methods = compiler.inventory().methodsOf(guard);
        Map<String, Object> settings = settings(guard);
        // Per-method settings are shown with each method. Their built-in defaults say nothing about the guard as a
        // whole.
        settings.keySet()
                .removeIf(key -> !methods.isEmpty()
                        && guard.schema().key(key).perMethod()
                        && !guard.stated().containsKey(key));
        description.put("methods", methods);
        description.put("settings", settings);
        return description;
    }

    private static Map<String, Object> settings(LiveSettings<?> owner) {
        Map<String, Object> settings = new LinkedHashMap<>();
        owner.effective()
                .forEach((key, value) ->
                        settings.put(key, new TreeMap<>(Map.of("value", value.text(), "from", value.origin()))));
        return settings;
    }
}
