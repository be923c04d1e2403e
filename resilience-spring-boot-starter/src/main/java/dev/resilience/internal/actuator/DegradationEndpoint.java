package dev.resilience.internal.actuator;

import dev.resilience.changes.Version;
import dev.resilience.core.Kind;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.settings.Values;
import dev.resilience.internal.changes.ChangeRequest;
import dev.resilience.internal.changes.ChangeService;
import dev.resilience.internal.fleet.InstanceName;
import java.security.Principal;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.lang.Nullable;

/** The level switch, read-only mode, and each feature's own switch. */
@Endpoint(id = "degradation", defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Only Spring's own @Nullable marks an optional parameter on Boot 3.5 and 4 alike.
public class DegradationEndpoint {
    private final InstanceName instance;
    private final Engine engine;
    private final ChangeService changes;

    public DegradationEndpoint(Engine engine, ChangeService changes, InstanceName instance) {
        this.instance = instance;
        this.engine = engine;
        this.changes = changes;
    }

    @ReadOperation
    public Map<String, Object> all() {
        Map<String, Object> features = new LinkedHashMap<>();
        engine.guards()
                .filter(guard -> guard.kind().is(Kind.FEATURE))
                .forEach(feature -> features.put(feature.name(), EndpointResponses.stateAndCounts(feature)));
        Map<String, Object> all = new LinkedHashMap<>();
        all.put("level", engine.switches().text("level"));
        all.put("readOnly", engine.switches().text("read-only"));
        all.put("version", changes.version(false));
        all.put("localVersion", changes.version(true));
        all.put("overload", overload());
        all.put("features", features);
        all.put("instance", instance.toMap());
        return all;
    }

    private Map<String, Object> overload() {
        OverloadControl.Status now = engine.overload().status();
        Map<String, Object> overload = new LinkedHashMap<>();
        overload.put("mode", Values.format(engine.overload().mode()));
        overload.put(
                "shedding", now.shedding() == null ? "none" : now.shedding().name());
        overload.put("reason", now.reason());
        overload.put("stalled", now.stalled());
        overload.put(
                "resources",
                engine.overload().resources().stream()
                        .map(DegradationEndpoint::describe)
                        .toList());
        return overload;
    }

    private static Map<String, Object> describe(OverloadControl.Resource resource) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("name", resource.name());
        fields.put("limit", resource.limit());
        fields.put("holders", resource.holders());
        fields.put("waiters", resource.waiters());
        fields.put("refused", resource.refused());
        return fields;
    }

    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> one(@Selector String feature) {
        return EndpointResponses.orError(
                WebEndpointResponse.STATUS_NOT_FOUND,
                () -> EndpointResponses.stateAndCounts(engine.get(GuardKind.of(Kind.FEATURE), feature)));
    }

    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> switchAll(
            @Nullable String level,
            @Nullable String readOnly,
            @Nullable String reason,
            @Nullable String expiresIn,
            @Nullable String local,
            @Nullable String ifVersion,
            @Nullable Principal who) {
        return EndpointResponses.orError(WebEndpointResponse.STATUS_BAD_REQUEST, () -> {
            Map<String, String> values = new LinkedHashMap<>();
            Optional.ofNullable(level).ifPresent(value -> values.put("degradation.level", value));
            Optional.ofNullable(readOnly).ifPresent(value -> values.put("degradation.read-only", value));
            if (values.isEmpty()) {
                throw new IllegalArgumentException(
                        "The body contains no action. Send {\"level\":\"P2\"} or {\"readOnly\":\"P2\"}.");
            }
            return reply(
                    changes.change(
                            new LinkedHashMap<>(values),
                            EndpointResponses.changeRequest(who, reason, expiresIn, local, ifVersion)),
                    all());
        });
    }

    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> switchOne(
            @Selector String feature,
            @Nullable String state,
            @Nullable String reason,
            @Nullable String expiresIn,
            @Nullable String local,
            @Nullable String ifVersion,
            @Nullable Principal who) {
        return EndpointResponses.orError(WebEndpointResponse.STATUS_BAD_REQUEST, () -> {
            NamedGuard<?> guard = engine.get(GuardKind.of(Kind.FEATURE), feature);
            if (state == null) {
                throw new IllegalArgumentException(
                        "The body contains no action. Send {\"state\":\"off\"}, or on, or auto.");
            }
            ChangeRequest request = EndpointResponses.changeRequest(who, reason, expiresIn, local, ifVersion);
            return reply(
                    changes.change(Map.of(guard.key() + ".state", state), request),
                    EndpointResponses.stateAndCounts(guard));
        });
    }

    private Map<String, Object> reply(Version version, Map<String, Object> state) {
        state.put("version", version.version());
        state.put("local", version.local());
        Optional.ofNullable(version.expires()).ifPresent(end -> state.put("expires", end.toString()));
        state.put("scope", changes.scope(version.local()));
        return state;
    }
}
