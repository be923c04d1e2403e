package dev.resilience.internal.http;

import dev.resilience.core.spi.CurrentCall;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.http.server.PathContainer;

/**
 * Keeps operators from putting themselves on the deny list. The list covers the actuator, so they could not undo it.
 */
final class OperatorLockoutCheck {
    private final Set<RequestState> posting = ConcurrentHashMap.newKeySet();
    private final WebEnvironment environment;

    OperatorLockoutCheck(WebEnvironment environment) {
        this.environment = environment;
    }

    /** Under WebFlux an endpoint's thread does not know its request, so the POST requests in progress are recorded. */
    void arrive(RequestState request, String method, PathContainer path) {
        request.changesSettings = method.equals("POST") && endsAtChanges(path);
        if (environment.reactive && request.changesSettings) {
            posting.add(request);
        }
    }

    private boolean endsAtChanges(PathContainer path) {
        List<PathContainer.Element> elements = path.elements();
        return !elements.isEmpty()
                && elements.get(elements.size() - 1) instanceof PathContainer.PathSegment last
                && environment.changesPath().endsWith("/" + last.valueToMatch());
    }

    void leave(RequestState request) {
        posting.remove(request);
    }

    void checkNotLockedOut(CallerList deny) {
        String endpoint = environment.changesPath();
        Stream.concat(
                        Stream.ofNullable(CurrentCall.request() instanceof RequestState own ? own : null),
                        posting.stream())
                .filter(request -> String.valueOf(request.handlerPattern()).endsWith(endpoint) && deny.bars(request))
                .findAny()
                .ifPresent(request -> {
                    throw new IllegalArgumentException("http.deny would lock you out of the actuator, so that you could"
                            + " not undo it. You are ip:" + request.client()
                            + (request.user() == null ? "" : ", user:" + request.user())
                            + (request.tenant() == null ? "" : ", tenant:" + request.tenant())
                            + ". Narrow the list, or send the change as another caller.");
                });
    }
}
