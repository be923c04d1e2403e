package dev.resilience.internal.http;

import dev.resilience.web.LoudestCallers;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Who is loudest. It names users and addresses, so it has an id of its own and can be kept closed. */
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
