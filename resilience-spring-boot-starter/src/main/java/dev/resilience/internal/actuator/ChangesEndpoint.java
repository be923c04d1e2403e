package dev.resilience.internal.actuator;

import dev.resilience.changes.Version;
import dev.resilience.internal.changes.ChangeRequest;
import dev.resilience.internal.changes.ChangeService;
import java.security.Principal;
import java.util.Collections;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.lang.Nullable;

/** Shows who changed what, when and why. It also changes, resets and rolls back any setting. */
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
            @Nullable String rollbackTo,
            @Nullable String reason,
            @Nullable String expiresIn,
            @Nullable String local,
            @Nullable Principal who) {
        return EndpointResponses.orError(WebEndpointResponse.STATUS_BAD_REQUEST, () -> {
            ChangeRequest request = EndpointResponses.changeRequest(who, reason, expiresIn, local);
            boolean isReset = EndpointResponses.flag("reset", reset);
            Version version;
            if (rollbackTo != null && key == null && value == null && !isReset) {
                version = changes.rollback(
                        (Integer) EndpointResponses.parse("rollbackTo", Integer.class, rollbackTo), request);
            } else if (rollbackTo == null && key != null && isReset == (value == null)) {
                version = changes.change(Collections.singletonMap(key, value), request);
            } else {
                throw new IllegalArgumentException(
                        "The body must hold one action: {\"key\":\"rate-limits.api.rate\",\"value\":\"500/s\"},"
                                + " {\"key\":\"rate-limits.api.rate\",\"reset\":true} or {\"rollbackTo\":3}.");
            }
            Map<String, Object> reply = version.toMap();
            reply.put("scope", changes.scope(version.local()));
            return reply;
        });
    }
}
