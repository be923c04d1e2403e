package dev.resilience.internal.http;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.OverloadControl;
import dev.resilience.core.spi.Quota;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.internal.refusals.RefusedRequest;
import dev.resilience.internal.support.HeaderNames;
import inet.ipaddr.IPAddress;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRequest;
import org.springframework.http.server.PathContainer;

/** One request, from its first dispatch to its end. Each web stack supplies the parts that only it can read. */
public abstract class RequestState extends Request implements Quota.Observer, RefusedRequest {
    /** The request attribute that holds it. */
    public static final String ATTRIBUTE = RequestState.class.getName();

    /**
     * How long a user keeps its {@link #cohort}: long enough for a purchase, and short enough that no user ranks last
     * for long.
     */
    private static final long COHORT_MILLIS = 300_000;

    record Identity(
            @Nullable String user,
            @Nullable String tenant,
            @Nullable TenantSettings settings) {
        static final Identity UNKNOWN = new Identity(null, null, null);
    }

    // These are written when the request arrives, before any other thread can see it.
    ClientAddresses.Client sender = ClientAddresses.Client.UNKNOWN;
    RuleMatcher.@Nullable Match match;
    KnownRoutes.@Nullable Route expectedRoute;
    OverloadControl.@Nullable Admission gate;
    String arrivalMethod = "";

    /** Whether {@link KnownRoutes} is to learn the route that this request reaches. */
    boolean learnsRoute;

    boolean exempt;
    boolean exemptOnArrival;
    boolean denied;
    boolean changesSettings;

    /** The tenant that a trusted peer's header states. */
    @Nullable
    String statedTenant;

    @Nullable
    Priority callersPriority;

    @Nullable
    DeadlineScope callersDeadline;

    @Nullable
    DeadlineScope deadline;

    @Nullable
    Priority admissionPriority;

    Runnable atEnd = () -> {};
    List<Canary> variants = List.of();
    long arrivedAt;
    long identifiedAt;
    boolean identified;

    /** What ended the request, whether the starter or the application wrote the reply. */
    volatile ProblemResponses.@Nullable Problem problem;

    /** An interceptor may hand work to another thread before the caller is final, so this is replaced as a whole. */
    volatile Identity identity = Identity.UNKNOWN;

    /** Whether a refusal in this request is in the record of refusals. */
    volatile boolean recorded;

    private volatile @Nullable Quota quota;
    private @Nullable Quota writtenQuota;

    /** The RateLimit field that was last set. */
    private @Nullable String writtenState;

    private @Nullable Throwable deferredRefusal;

    static RequestState of(Call call) {
        return (RequestState) Objects.requireNonNull(call.target());
    }

    /** The rules that apply. Call it only after {@link HttpRuleEngine#arrive}. */
    final RuleMatcher.Match requiredMatch() {
        return Objects.requireNonNull(match);
    }

    /** Where the request came from. {@code header} is the one in which proxies name their clients. */
    protected abstract Origin origin(String header);

    /** The path that the server or a gateway routes by. It has prefixes that a controller's pattern leaves out. */
    protected abstract PathContainer routedPath();

    /** Whether the request is for a servlet other than Spring MVC's. */
    protected boolean isForOtherServlet() {
        return false;
    }

    protected abstract @Nullable String cookie(String name);

    /** The pattern of the handler, once Spring has chosen one. */
    protected abstract @Nullable String handlerPattern();

    protected abstract HttpRequest httpRequest();

    protected abstract int status();

    /** Whether the request outlives the thread that is now leaving it. */
    protected boolean continuesAsync() {
        return false;
    }

    /** Whether the application's interceptors are running, and so may still identify the caller. */
    protected boolean awaitsInterceptors() {
        return false;
    }

    /** Brings the user and the tenant up to date, if they are not final yet. */
    protected void refreshCaller() {}

    private Identity currentIdentity() {
        refreshCaller();
        return identity;
    }

    @Override
    public final String ip() {
        return sender.address().key();
    }

    @Override
    public final @Nullable String route() {
        String pattern = handlerPattern();
        return pattern != null || match == null ? pattern : match.pattern();
    }

    @Override
    public final @Nullable String user() {
        return currentIdentity().user();
    }

    @Override
    public final @Nullable String tenant() {
        return currentIdentity().tenant();
    }

    @Override
    public final @Nullable String tier() {
        TenantSettings settings = currentIdentity().settings();
        return settings == null ? null : settings.tier();
    }

    @Override
    public final @Nullable Priority ceiling() {
        TenantSettings settings = identity.settings();
        return settings == null ? null : settings.priority();
    }

    @Override
    public final String knownCaller() {
        Identity known = identity;
        if (known.user() != null) {
            return known.user();
        }
        return known.tenant() != null ? known.tenant() : ip();
    }

    @Override
    public final @Nullable String knownUser() {
        return identity.user();
    }

    @Override
    public final @Nullable String knownTenant() {
        return identity.tenant();
    }

    @Override
    public final String describeRoute() {
        String pattern = handlerPattern() == null && expectedRoute != null ? expectedRoute.pattern() : route();
        return pattern == null ? arrivalMethod : arrivalMethod + " " + pattern;
    }

    @Override
    public final void markRecorded() {
        recorded = true;
    }

    /** It uses the wall clock, so that all instances give a user the same cohort without sharing any state. */
    @Override
    public final int cohort() {
        String user = identity.user();
        long period = System.currentTimeMillis() / COHORT_MILLIS;
        return user == null ? 0 : new SplittableRandom(period << Integer.SIZE ^ user.hashCode()).nextInt();
    }

    /** The handler's pattern, if Spring has chosen one and it is not that of {@link #expectedRoute}. */
    final @Nullable String unexpectedRoute() {
        String pattern = handlerPattern();
        return expectedRoute != null && expectedRoute.pattern().equals(pattern) ? null : pattern;
    }

    /** The priority under overload, or null if the request states none. */
    final @Nullable Priority rank() {
        if (match == null || match.actuator()) {
            return null;
        }
        Priority own = callersPriority != null ? callersPriority : match.priority();
        Priority ceiling = ceiling();
        return own == null || (ceiling != null && own.outranks(ceiling)) ? ceiling : own;
    }

    /** The client's whole address, where {@link #ip} may be only its /64. */
    public final String client() {
        IPAddress parsed = sender.address().parsed();
        return parsed == null ? ip() : parsed.toCanonicalString();
    }

    /** Whether a deadline may apply. */
    public final boolean timed() {
        return callersDeadline != null || (match != null && match.plans().timed());
    }

    /** The deadline, once the request has been admitted. */
    public final @Nullable DeadlineScope deadline() {
        return deadline;
    }

    /** Deactivates the deadline, which only applies until the reply starts. It must not cut a long download short. */
    public final void endDeadline() {
        if (deadline != null && !deadline.isExpired()) {
            deadline.deactivate();
            if (callersDeadline != null) {
                callersDeadline.deactivate();
            }
        }
    }

    /**
     * Records a refusal after authentication. The outer filter writes the reply, once the earlier limits have been
     * refunded.
     */
    public final void deferRefusal(Throwable refusal) {
        deferredRefusal = refusal;
    }

    public final @Nullable Throwable deferredRefusal() {
        return deferredRefusal;
    }

    @Override
    public final long fewestLeft() {
        Quota tightest = quota;
        return tightest == null ? Long.MAX_VALUE : tightest.left();
    }

    @Override
    public final void observe(Quota tightest) {
        quota = tightest;
    }

    /** Sets the RateLimit fields of the limit with the fewest permits left, unless they are up to date already. */
    @SuppressWarnings("ReferenceEquality")
    public final void writeQuotaHeaders(
            Function<String, @Nullable String> present, BiConsumer<String, String> headers) {
        Quota tightest = quota;
        if (tightest != null && tightest != writtenQuota) {
            writtenQuota = tightest;
            // The application, or a gateway's back end, may have reported a tighter limit.
            String state = present.apply(RateLimitFields.STATE);
            if (tightest.left() == 0
                    || Objects.equals(state, writtenState)
                    || tightest.left() <= RateLimitFields.left(state)) {
                writtenState = RateLimitFields.write(tightest, headers);
            }
        }
    }

    /** Sets all of the starter's headers. Call it just before the headers may be sent. */
    public final void writeReplyHeaders(
            Function<String, @Nullable String> present, BiConsumer<String, String> headers) {
        writeQuotaHeaders(present, headers);
        ProblemResponses.Problem ended = problem;
        // If the application answers a refusal itself, add the missing headers. A redirect gets none, because
        // Retry-After would delay it.
        if (ended != null && status() / 100 != 3) {
            ended.headers().forEach((name, value) -> {
                if (present.apply(name) == null) {
                    headers.accept(name, value);
                }
            });
        }
        if (!degraded().isEmpty()) {
            headers.accept(
                    HeaderNames.DEGRADED,
                    degraded().stream().map(Names::inHeader).collect(Collectors.joining(", ")));
            headers.accept(HttpHeaders.CACHE_CONTROL, "no-store");
        }
    }

    final boolean wasRefused() {
        ProblemResponses.Problem ended = problem;
        return ended != null && ended.refusal();
    }

    /**
     * Whether it timed out or has a 5xx status. For a refusal, its default status counts, even if the reply has 200.
     */
    final boolean hasFailed() {
        ProblemResponses.Problem ended = problem;
        return ended == null ? status() >= 500 : !ended.refusal() || ended.status() >= 500;
    }

    public final boolean isForActuator() {
        return match != null && match.actuator();
    }
}
