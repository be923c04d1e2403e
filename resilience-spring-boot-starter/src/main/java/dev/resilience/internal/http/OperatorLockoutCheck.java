package dev.resilience.internal.http;

import dev.resilience.core.spi.CurrentCall;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.http.server.PathContainer;

/** Keeps operators from denying themselves. The deny list covers the actuator, so they could not undo it. */
final class OperatorLockoutCheck {
    private final Set<RequestState> posting = ConcurrentHashMap.newKeySet();
    private final WebEnvironment surroundings;

    OperatorLockoutCheck(WebEnvironment surroundings) {
        this.surroundings = surroundings;
    }

    /** Under WebFlux an endpoint's thread does not know its request, so the posts in flight are noted. */
    void arrive(RequestState visit, String method, PathContainer path) {
        visit.changesSettings = method.equals("POST") && endsAtChanges(path);
        if (surroundings.reactive && visit.changesSettings) {
            posting.add(visit);
        }
    }

    private boolean endsAtChanges(PathContainer path) {
        List<PathContainer.Element> elements = path.elements();
        return !elements.isEmpty()
                && elements.get(elements.size() - 1) instanceof PathContainer.PathSegment last
                && surroundings.changesPath().endsWith("/" + last.valueToMatch());
    }

    void leave(RequestState visit) {
        posting.remove(visit);
    }

    void spare(CallerList deny) {
        String endpoint = surroundings.changesPath();
        Stream.concat(
                        Stream.ofNullable(CurrentCall.request() instanceof RequestState own ? own : null),
                        posting.stream())
                .filter(visit -> String.valueOf(visit.handlerPattern()).endsWith(endpoint) && deny.contains(visit))
                .findAny()
                .ifPresent(visit -> {
                    throw new IllegalArgumentException("http.deny would lock you out of the actuator, so that you could"
                            + " not undo it. You are ip:" + visit.client()
                            + (visit.user() == null ? "" : ", user:" + visit.user())
                            + (visit.tenant() == null ? "" : ", tenant:" + visit.tenant())
                            + ". Narrow the list, or send it from elsewhere.");
                });
    }
}
