package dev.resilience.internal.refusals;

import io.micrometer.observation.Observation;
import org.jspecify.annotations.Nullable;

/** What is already known about a refused request. No method may ask a {@code CallerResolver}. */
public interface RefusedRequest {
    String ip();

    @Nullable
    String knownUser();

    @Nullable
    String knownTenant();

    /** The HTTP method and the pattern, as far as one is known. It is never the raw path. */
    String describeRoute();

    @Nullable
    String header(String name);

    /** The server's observation of this request, on a web stack that does not keep it on the thread. */
    default Observation.@Nullable Context observation() {
        return null;
    }

    /** Notes that the request has a record, so that its reply needs no second one. */
    void markRecorded();
}
