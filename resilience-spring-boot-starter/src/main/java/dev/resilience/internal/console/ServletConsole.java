package dev.resilience.internal.console;

import dev.resilience.internal.fleet.FleetView;
import java.security.Principal;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.context.ApplicationContext;
import org.springframework.lang.Nullable;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;

/** The console on a servlet container. */
@WebEndpoint(id = Console.ID, defaultAccess = Access.READ_ONLY)
@SuppressWarnings("deprecation") // Only Spring's own @Nullable marks an optional parameter on Boot 3.5 and 4 alike.
public class ServletConsole extends Console {
    public ServletConsole(Timeline timeline, FleetView fleet, ApplicationContext context) {
        super(timeline, fleet, context);
    }

    @ReadOperation
    public WebEndpointResponse<Object> read(@Selector String name, @Nullable Integer seconds, @Nullable Principal who) {
        Object token = RequestContextHolder.currentRequestAttributes()
                .getAttribute("org.springframework.security.web.csrf.CsrfToken", RequestAttributes.SCOPE_REQUEST);
        return resource(name, seconds, who, token);
    }
}
