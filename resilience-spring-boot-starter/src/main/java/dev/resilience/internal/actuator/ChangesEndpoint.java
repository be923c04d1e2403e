package dev.resilience.internal.actuator;

import dev.resilience.changes.Version;
import dev.resilience.internal.changes.ChangeRequest;
import dev.resilience.internal.changes.ChangeService;
import dev.resilience.internal.changes.SettingsText;
import java.security.Principal;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.lang.Nullable;

/** Shows who changed what, when and why. It also changes any setting, and undoes changes. */
@Endpoint(id = "resiliencechanges", defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Only Spring's own @Nullable marks an optional parameter on Boot 3.5 and 4 alike.
public class ChangesEndpoint {
    private final ChangeService changes;

    public ChangesEndpoint(ChangeService changes) {
        this.changes = changes;
    }

    @ReadOperation
    public Map<String, Object> all() {
        return changes.describe();
    }

    /** Every parameter is text, so that a mistake in one is answered with its cause. */
    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> write(
            @Nullable String key,
            @Nullable String value,
            @Nullable String reset,
            @Nullable String add,
            @Nullable String remove,
            @Nullable String settings,
            @Nullable String undo,
            @Nullable String rollbackTo,
            @Nullable String reason,
            @Nullable String expiresIn,
            @Nullable String local,
            @Nullable String ifVersion,
            @Nullable Principal who) {
        return EndpointResponses.orError(WebEndpointResponse.STATUS_BAD_REQUEST, () -> {
            ChangeRequest request = EndpointResponses.changeRequest(who, reason, expiresIn, local, ifVersion);
            boolean isReset = EndpointResponses.flag("reset", reset);
            long withKey = given(value, add, remove) + (isReset ? 1 : 0);
            if (withKey + given(settings, undo, rollbackTo) != 1 || withKey != given(key)) {
                throw new IllegalArgumentException("The body must contain one action:"
                        + " {\"key\":\"rate-limits.api.rate\",\"value\":\"500/s\"},"
                        + " {\"key\":\"rate-limits.api.rate\",\"reset\":true},"
                        + " {\"key\":\"http.deny\",\"add\":\"user:ann\"} or \"remove\","
                        + " {\"settings\":\"a=1\\nb=2\"}, {\"undo\":3} or {\"rollbackTo\":3}.");
            }
            if (undo != null) {
                return undo(EndpointResponses.version("undo", undo), request);
            }
            if (rollbackTo != null) {
                return reply(changes.rollback(EndpointResponses.version("rollbackTo", rollbackTo), request));
            }
            if (settings != null) {
                return reply(changes.change(SettingsText.parse(settings), request));
            }
            String typed = Objects.requireNonNull(key);
            if (add != null) {
                return reply(changes.add(typed, add, request));
            }
            if (remove != null) {
                return reply(changes.remove(typed, remove, request));
            }
            return reply(changes.change(Collections.singletonMap(typed, value), request));
        });
    }

    private static long given(@Nullable String... parameters) {
        return Stream.of(parameters).filter(Objects::nonNull).count();
    }

    private Map<String, Object> undo(long version, ChangeRequest request) {
        ChangeService.Undone undone = changes.undo(version, request);
        Map<String, Object> reply = reply(undone.version());
        reply.put("undoes", version);
        reply.put("later", undone.later());
        if (!undone.later().isEmpty()) {
            reply.put(
                    "note",
                    undone.later().stream()
                            .map(later -> "version " + later.get("version"))
                            .collect(Collectors.joining(
                                    ", ", "The same setting was changed later by ", ". Later changes stay.")));
        }
        return reply;
    }

    private Map<String, Object> reply(Version version) {
        Map<String, Object> reply = version.toMap();
        reply.put("scope", changes.scope(version.local()));
        return reply;
    }
}
