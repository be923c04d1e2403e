package dev.resilience.internal.http;

import dev.resilience.web.LoudestCallers;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/**
 * Lists the callers with the most requests and refusals. It shows users and addresses, so it has its own endpoint id
 * and can be left unexposed.
 */
@Endpoint(id = "resiliencecallers", defaultAccess = Access.READ_ONLY)
public class CallersEndpoint {
    private final LoudestCallers loudest;

    public CallersEndpoint(LoudestCallers loudest) {
        this.loudest = loudest;
    }

    @ReadOperation
    public LoudestCallers.Top top() {
        return loudest.top(20);
    }
}
