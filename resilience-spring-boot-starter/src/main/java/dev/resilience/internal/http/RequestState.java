package dev.resilience.internal.http;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.core.spi.Quota;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.settings.Names;
import inet.ipaddr.IPAddress;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpRequest;

/** One request, from its first dispatch to its end. Each web stack supplies the parts that only it can read. */
public abstract class RequestState extends Request implements Quota.Observer {
    /** The request attribute that holds it. */
    public static final String ATTRIBUTE = RequestState.class.getName();

    record Identity(
            @Nullable String user,
            @Nullable String tenant,
            @Nullable TenantSettings settings) {
        static final Identity UNKNOWN = new Identity(null, null, null);
    }

    // These are written on the request's way in, before any other thread can learn of it.
    ClientAddresses.Address address = ClientAddresses.UNKNOWN;
    RuleMatcher.@Nullable Route applied;
    boolean exempt;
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
    Priority askedAt;

    Runnable atEnd = () -> {};
    List<Canary> variants = List.of();
    long arrivedAt;
    long identifiedAt;
    boolean identified;

    volatile boolean refused;

    /** An interceptor may hand work to another thread before the last answer is in, so it is replaced as a whole. */
    volatile Identity identity = Identity.UNKNOWN;

    private @Nullable Quota quota;
    private @Nullable Quota described;
    private @Nullable Throwable turnedAway;

    static RequestState of(Call call) {
        return (RequestState) Objects.requireNonNull(call.target());
    }

    /** The address at the other end of the connection, or the one that the container vouches for. */
    protected abstract @Nullable String peer();

    /** Every X-Forwarded-For line, joined by commas. */
    protected abstract String forwardedFor();

    protected abstract @Nullable String cookie(String name);

    /** The pattern of the handler, once Spring has chosen one. */
    protected abstract @Nullable String handlerPattern();

    protected abstract HttpRequest httpRequest();

    protected abstract int status();

    /** Whether the request outlives the thread that is now leaving it. */
    protected boolean goesOn() {
        return false;
    }

    /** Whether the application's interceptors are running, and so may yet say who is calling. */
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
        return address.key();
    }

    @Override
    public final @Nullable String route() {
        String pattern = handlerPattern();
        return pattern != null || applied == null ? pattern : applied.pattern();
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

    /** The rank under overload, or null for a request that is never shed. */
    final @Nullable Priority rank() {
        if (applied == null || applied.actuator()) {
            return null;
        }
        Priority own = callersPriority != null ? callersPriority : applied.priority();
        Priority ceiling = ceiling();
        return own == null || (ceiling != null && own.outranks(ceiling)) ? ceiling : own;
    }

    /** The client's whole address, where {@link #ip} may be only its /64. */
    public final String client() {
        IPAddress parsed = address.parsed();
        return parsed == null ? address.key() : parsed.toCanonicalString();
    }

    /** The features that gave way, as a header can carry them. */
    public final String degradedHeader() {
        return degraded().stream().map(Names::inHeader).collect(Collectors.joining(", "));
    }

    /** Whether a deadline may apply. */
    public final boolean timed() {
        return callersDeadline != null || (applied != null && applied.timed());
    }

    /** The deadline, once the request has been let in. */
    public final @Nullable DeadlineScope deadline() {
        return deadline;
    }

    /** A deadline is for the start of the reply. It does not cut a long download short. */
    public final void replyBegins() {
        if (deadline != null && !deadline.isExpired()) {
            deadline.deactivate();
            if (callersDeadline != null) {
                callersDeadline.deactivate();
            }
        }
    }

    /** Notes a refusal after authentication. It is answered further out, once the earlier limits have been repaid. */
    public final void turnAway(Throwable refusal) {
        turnedAway = refusal;
    }

    public final @Nullable Throwable turnedAway() {
        return turnedAway;
    }

    @Override
    public final long fewestLeft() {
        return quota == null ? Long.MAX_VALUE : quota.left();
    }

    @Override
    public final void observe(Quota tightest) {
        quota = tightest;
    }

    /** Sets the RateLimit fields, unless they have been set and still hold. */
    @SuppressWarnings("ReferenceEquality")
    public final void describeNewQuota(BiConsumer<String, String> headers) {
        if (quota != described) {
            described = quota;
            describeQuota(headers);
        }
    }

    /** Sets the RateLimit fields, for the limit that is nearest to refusing. */
    public final void describeQuota(BiConsumer<String, String> headers) {
        if (quota != null) {
            RateLimitFields.describe(quota, headers);
        }
    }
}
