package dev.resilience.internal.httpclient;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Enforcer;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.settings.Mode;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.DoubleSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;

/**
 * Refuses requests that a peer would most likely shed, so that the peer spends its time on work. An adapter calls {@link
 * #begin} before it sends, and {@link #noteReply} with the reply. Thread-safe, and it never waits.
 *
 * <p>A peer sheds by resource, so each route of each peer has its own {@link ShedHistory} for each priority. A route is
 * tracked from its first shed reply. Until a peer has one, its requests cost one look-up, with no lock or allocation.
 *
 * <p>A route is an HTTP method and a path, without the query and without segments that are a number or have three
 * digits or more. So paths that differ in other text, such as a slug, are separate routes. Each takes about 3 KB. When
 * the table is full, further routes are not throttled until one becomes idle. P0, calls with no priority (which may be
 * P0 to the peer) and work that has written are always sent. A local refusal is a problem whose {@code guard} is
 * {@code peer-throttle}. Inside a guard, Apache's blocking client is kept from repeating a shed request by itself,
 * except in a native image.
 */
public final class PeerThrottle implements MeterBinder {
    /** The guard name in a refusal. */
    static final String NAME = "peer-throttle";

    /** The bound on memory, at about 3 KB a route. Further routes are not throttled until there is room. */
    static final int MAX_ROUTES = 1024;

    /** A route with no shed reply for this long is dropped. Its counts have decayed to nothing by then. */
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(5);

    /**
     * A path segment that is a number, or has three digits or more, as UUIDs and order codes do and {@code v2} does not.
     * A URI template would be exact, but request factories and gateways never see one.
     */
    private static final Pattern IDENTIFIER = Pattern.compile("/(?:[0-9]++(?![^/])|(?:[^/0-9]*+[0-9]){3}[^/]*+)");

    private static final List<Attempt> UNTRACKED = Arrays.stream(Priority.values())
            .map(priority -> new Attempt(priority, null, 0, null))
            .toList();

    /** One request that is subject to throttling. */
    public static final class Attempt {
        private final Priority priority;
        private final @Nullable Route route;
        private final int caller;
        private final @Nullable ShedReply refusal;

        private Attempt(Priority priority, @Nullable Route route, int caller, @Nullable ShedReply refusal) {
            this.priority = priority;
            this.route = route;
            this.caller = caller;
            this.refusal = refusal;
        }

        /** The reply to give in place of sending the request, or null if it is to be sent. */
        public @Nullable ShedReply refusal() {
            return refusal;
        }
    }

    /** The path is kept as a hash, so that a long one takes no more memory. */
    private record RouteKey(Priority priority, HttpMethod method, int path) {
        static RouteKey of(Priority priority, HttpMethod method, URI uri) {
            String path = Objects.requireNonNullElse(uri.getRawPath(), "");
            return new RouteKey(
                    priority, method, IDENTIFIER.matcher(path).replaceAll("/*").hashCode());
        }
    }

    private static final class Route {
        final ShedHistory history;
        volatile ShedReply latest;
        volatile long shedAt;

        Route(ShedReply first, long now) {
            history = new ShedHistory(now);
            latest = first;
            shedAt = now;
        }
    }

    private final Engine engine;
    private final DoubleSupplier random;
    private final Enforcer enforcer;
    private final LongAdder refused = new LongAdder();

    /** By host and port. It is read without a lock, and changed under this object's lock. */
    private final Map<String, Map<RouteKey, Route>> peers = new ConcurrentHashMap<>();

    private volatile int routeCount;
    private volatile long sweptAt;

    PeerThrottle(Engine engine) {
        this(engine, () -> ThreadLocalRandom.current().nextDouble());
    }

    PeerThrottle(Engine engine, DoubleSupplier random) {
        this.engine = engine;
        this.random = random;
        enforcer = new Enforcer(engine, NAME, () -> engine.overload().mode());
        sweptAt = engine.time().nanos();
    }

    /**
     * Whether the call ranks from P1 to P3. A call with no priority is not throttled, because it may be P0 to the peer.
     */
    static boolean appliesTo(Call call) {
        Priority own = call.priority();
        return own != null && call.rank(own) != Priority.P0;
    }

    /** Decides on a request that is about to be sent. Null means: send it, and do not report its reply. */
    public @Nullable Attempt begin(Call call, HttpMethod method, URI uri) {
        String peer = uri.getRawAuthority();
        if (peer == null || !appliesTo(call) || engine.overload().mode() == Mode.OFF) {
            return null;
        }
        Priority priority = call.rank(Objects.requireNonNull(call.priority()));
        Map<RouteKey, Route> routes = peers.get(peer);
        if (routes == null) {
            return UNTRACKED.get(priority.ordinal());
        }
        long now = engine.time().nanos();
        sweepIfDue(now);
        Route route = routes.get(RouteKey.of(priority, method, uri));
        if (route == null) {
            return UNTRACKED.get(priority.ordinal());
        }
        if (call.hasWritten() || isLate(call)) { // Work that has written gets every chance to finish.
            return null;
        }
        int caller = Objects.hashCode(callerOf(call));
        if (route.history.admit(caller, now, random.getAsDouble())) {
            return new Attempt(priority, route, caller, null);
        }
        // In shadow mode the reply is not recorded, so that the counts are those that enforcing would give.
        return enforcer.refuses(refused) ? new Attempt(priority, route, caller, route.latest) : null;
    }

    /** Reports the reply to a request that was sent. Any thread may call this. */
    public void noteReply(Attempt attempt, HttpMethod method, URI uri, int status, HttpHeaders headers) {
        ShedReply shed = ShedReply.of(status, headers);
        if (shed == null) {
            return;
        }
        long now = engine.time().nanos();
        Route route = attempt.route;
        if (route != null) {
            route.latest = shed;
            route.shedAt = now;
            route.history.noteShed(attempt.caller, now);
            return;
        }
        sweepIfDue(now);
        if (routeCount < MAX_ROUTES) {
            track(uri.getRawAuthority(), RouteKey.of(attempt.priority, method, uri), new Route(shed, now));
        }
    }

    /** Such a request is not sent anyway, and must end as a timeout. */
    private static boolean isLate(Call call) {
        DeadlineScope deadline = call.deadline();
        return deadline != null && deadline.isExpired();
    }

    /** The user, or else the tenant, or else the address. A peer tells its callers apart in the same way. */
    private static @Nullable String callerOf(Call call) {
        String user = call.user();
        Request request = call.request();
        if (user != null || request == null) {
            return user;
        }
        String tenant = request.tenant();
        return tenant != null ? tenant : request.ip();
    }

    private synchronized void track(String peer, RouteKey key, Route route) {
        if (routeCount < MAX_ROUTES) {
            peers.computeIfAbsent(peer, unused -> new ConcurrentHashMap<>()).putIfAbsent(key, route);
            countRoutes();
        }
    }

    private void sweepIfDue(long now) {
        if (now - sweptAt >= IDLE_NANOS) {
            sweep(now);
        }
    }

    private synchronized void sweep(long now) {
        sweptAt = now;
        peers.values().forEach(routes -> routes.values().removeIf(route -> now - route.shedAt >= IDLE_NANOS));
        peers.values().removeIf(Map::isEmpty);
        countRoutes();
    }

    private void countRoutes() {
        routeCount = peers.values().stream().mapToInt(Map::size).sum();
    }

    int routeCount() {
        return routeCount;
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        Map.of("refused", refused, "shadowed", enforcer.shadowed())
                .forEach((outcome, count) -> FunctionCounter.builder(
                                "resilience.shedding.throttled", count, LongAdder::doubleValue)
                        .description("Requests that were not sent, because the next service is shedding their kind")
                        .tag("outcome", outcome)
                        .register(meters));
    }
}
