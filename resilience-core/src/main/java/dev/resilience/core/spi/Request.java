package dev.resilience.core.spi;

import dev.resilience.core.Priority;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The HTTP request that calls belong to: where it came from, and which features were degraded in it. Calls on several
 * threads may use it at once.
 */
public abstract class Request {
    private volatile Set<String> degraded = Set.of();
    private volatile boolean written;
    private @Nullable Priority highestPriority;
    private Traffic.Result result = Traffic.Result.SERVED;

    /** The client's address, or null if it is unknown. */
    public abstract @Nullable String ip();

    /** The pattern that the request was routed by, never its raw path. Null if it is unknown. */
    public abstract @Nullable String route();

    /** The value of a request header, or null if it is absent. */
    public abstract @Nullable String header(String name);

    /** The user, for web stacks that do not keep it on the thread. Null if anonymous. */
    public @Nullable String user() {
        return null;
    }

    /** The tenant, or null if it is unknown. */
    public @Nullable String tenant() {
        return null;
    }

    /** The tenant's tier, normalized by {@code Names.squash}, or null if it has none. */
    public @Nullable String tier() {
        return null;
    }

    /** The highest priority that the tenant's work has under overload, or null for no limit. */
    public @Nullable Priority ceiling() {
        return null;
    }

    /**
     * Called on the request's thread before a call that may continue on another thread, and may outlive the request.
     */
    public void share() {}

    /**
     * Called with all features that are degraded so far, each time one is added, so that the response can list them.
     */
    protected abstract void announce(Set<String> features);

    /** Records a feature's result. The request's result is the worst one among its highest-priority features. */
    public final synchronized void noteFeature(Priority priority, Traffic.Result ended) {
        if (highestPriority == null
                || priority.outranks(highestPriority)
                || (priority == highestPriority && ended.compareTo(result) > 0)) {
            highestPriority = priority;
            result = ended;
        }
    }

    /**
     * Counts the request when it ends. It counts as {@code reply} unless a feature was refused or failed. With a null
     * {@code rank}, it has the highest priority among its features.
     */
    public final synchronized void countIn(Traffic traffic, @Nullable Priority rank, Traffic.Result reply, long nanos) {
        traffic.record(rank != null ? rank : highestPriority, result == Traffic.Result.SERVED ? reply : result, nanos);
    }

    /** Records that the request may have changed stored data. */
    public final void noteWrite() {
        written = true;
    }

    /** Whether the request may have changed stored data, in any dispatch and on any thread that knows it. */
    public final boolean hasWritten() {
        return written;
    }

    /** The names of the features that are degraded so far, as an unmodifiable snapshot. */
    public final Set<String> degraded() {
        return degraded;
    }

    /** Records that a feature was degraded in this request. */
    public final synchronized void degrade(String feature) {
        if (!degraded.contains(feature)) {
            Set<String> features = new LinkedHashSet<>(degraded);
            features.add(feature);
            degraded = Collections.unmodifiableSet(features);
            announce(degraded);
        }
    }

    /** The user, else the tenant, else the address, as far as they are already known. It does no lookup. */
    public @Nullable String knownCaller() {
        return ip();
    }

    /**
     * A hash of the user that is the same on all instances, and changes every few minutes. It is 0 if there is no user.
     */
    public int cohort() {
        return 0;
    }
}
