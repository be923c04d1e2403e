package dev.resilience.core.spi;

import dev.resilience.core.Priority;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The HTTP request that calls belong to: where it came from, and which features gave way in it. */
public abstract class Request {
    private volatile Set<String> degraded = Set.of();
    private @Nullable Priority foremost;
    private Traffic.Result result = Traffic.Result.SERVED;

    public abstract @Nullable String ip();

    /** The pattern that the request was routed by, never its raw path. */
    public abstract @Nullable String route();

    public abstract @Nullable String header(String name);

    /** The user, where threads do not say who they work for. */
    public @Nullable String user() {
        return null;
    }

    public @Nullable String tenant() {
        return null;
    }

    /** The tenant's tier, in squashed form. */
    public @Nullable String tier() {
        return null;
    }

    /** The highest rank that the tenant's work has under overload. */
    public @Nullable Priority ceiling() {
        return null;
    }

    /** Called on the request's thread before a call that may go on elsewhere, and may outlive the request. */
    public void share() {}

    /** Tells the reply about all the features that have given way so far. */
    protected abstract void announce(Set<String> features);

    /** A request is judged by the most important features that it called, and by the worst result among those. */
    public final synchronized void noteFeature(Priority priority, Traffic.Result ended) {
        if (foremost == null || priority.outranks(foremost) || (priority == foremost && ended.compareTo(result) > 0)) {
            foremost = priority;
            result = ended;
        }
    }

    /** Counts the request as it ends. The {@code reply} decides unless a feature was refused or failed. */
    public final synchronized void countIn(Traffic traffic, @Nullable Priority rank, Traffic.Result reply, long nanos) {
        traffic.record(rank != null ? rank : foremost, result == Traffic.Result.SERVED ? reply : result, nanos);
    }

    public final Set<String> degraded() {
        return degraded;
    }

    public final synchronized void degrade(String feature) {
        if (!degraded.contains(feature)) {
            Set<String> features = new LinkedHashSet<>(degraded);
            features.add(feature);
            degraded = Collections.unmodifiableSet(features);
            announce(degraded);
        }
    }
}
