package dev.resilience.internal.refusals;

import dev.resilience.core.Reason;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Observers;
import dev.resilience.core.spi.settings.Text;
import dev.resilience.internal.support.CallerNames;
import io.micrometer.observation.Observation;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * This instance's record of recent refusals. It keeps nothing until the endpoint that shows callers enables it.
 *
 * <p>It covers HTTP rules, the deny list, overload, annotations and lambdas, also where a fallback answered. It leaves
 * out timeouts, shadow mode, and code that only asks, such as {@code Limiter.tryAcquire}.
 */
public final class RefusalLog {
    /** The most records that a search returns. */
    public static final int MAX_RESULTS = 100;

    private static final int MAX_TEXT_LENGTH = 200;
    private static final Pattern TRACEPARENT = Pattern.compile("\\p{XDigit}{2}-(\\p{XDigit}{32})-");
    private static final List<String> REASONS = Stream.of(Reason.values())
            .map(reason -> reason.name().toLowerCase(Locale.ROOT).replace('_', '-'))
            .toList();

    /**
     * The result of a search on one instance.
     *
     * @param matches how many records match, of which {@code first} may hold only some
     * @param lostUntil the time up to which some callers' records have been dropped, or 0
     */
    public record Found(int matches, long lostUntil, List<Refusal> first) {}

    private final Observers observers = new Observers("A refusal could not be recorded");
    private volatile @Nullable RefusalTable table;
    private volatile Function<Observation.@Nullable Context, @Nullable String> traceIds = observation -> null;

    /** A reason as replies and records spell it, such as {@code rate-limited}. */
    public static String nameOf(Reason reason) {
        return REASONS.get(reason.ordinal());
    }

    public synchronized void enable() {
        if (table == null) {
            table = new RefusalTable();
        }
    }

    /** The function gives the trace id of a request's observation, or else that of the current thread. */
    public void traceWith(Function<Observation.@Nullable Context, @Nullable String> source) {
        traceIds = source;
    }

    /** Records a guard's refusal. It never throws. */
    public void record(Call call, RefusedException refusal) {
        if (table == null) {
            return;
        }
        try {
            RefusedRequest request = call.target() instanceof RefusedRequest own
                    ? own
                    : call.request() instanceof RefusedRequest around ? around : null;
            // Inside a request, call.user() could invoke the application's CallerResolver.
            String user = request == null ? call.user() : request.knownUser();
            add(request, user, null, call.method(), refusal.guard(), nameOf(refusal.reason()));
        } catch (RuntimeException e) {
            observers.report(e);
        }
    }

    /**
     * Records a refusal that did not come from a guard. It never throws.
     *
     * @param other a further caller that the request was refused for, such as a proxy on the deny list
     */
    public void record(RefusedRequest request, @Nullable String other, String guard, String reason) {
        try {
            add(request, request.knownUser(), other, null, guard, reason);
        } catch (RuntimeException e) {
            observers.report(e);
        }
    }

    private void add(
            @Nullable RefusedRequest request,
            @Nullable String user,
            @Nullable String other,
            @Nullable String method,
            String guard,
            String reason) {
        RefusalTable records = table;
        if (records == null) {
            return;
        }
        if (request != null) {
            request.markRecorded();
        }
        long now = System.currentTimeMillis();
        records.add(
                CallerNames.bounded(user != null || request == null ? user : request.ip()),
                (guard.hashCode() * 31 + reason.hashCode()) * 2 + (user == null ? 0 : 1),
                now,
                () -> new Refusal(
                        now,
                        request == null ? null : shorten(request.describeRoute()),
                        method == null ? null : shorten(method),
                        shorten(guard),
                        reason,
                        callers(request, user, other),
                        traceId(request),
                        1));
    }

    private static String shorten(String text) {
        return Text.shorten(text, MAX_TEXT_LENGTH);
    }

    private static List<String> callers(
            @Nullable RefusedRequest request, @Nullable String user, @Nullable String other) {
        List<String> callers = new ArrayList<>();
        if (user != null) {
            callers.add("user:" + CallerNames.bounded(user));
        }
        if (request != null) {
            String tenant = request.knownTenant();
            if (tenant != null) {
                callers.add("tenant:" + CallerNames.bounded(tenant));
            }
            callers.add("ip:" + CallerNames.bounded(request.ip()));
        }
        if (other != null) {
            callers.add(other);
        }
        return List.copyOf(callers);
    }

    /** Without a tracer, the id that a gateway or an agent has sent still leads to the trace. */
    private @Nullable String traceId(@Nullable RefusedRequest request) {
        String traced = traceIds.apply(request == null ? null : request.observation());
        if (traced != null && !traced.isEmpty()) {
            return shorten(traced);
        }
        String header = request == null ? null : request.header("traceparent");
        Matcher parent = header == null ? null : TRACEPARENT.matcher(header);
        return parent != null && parent.lookingAt() ? parent.group(1) : null;
    }

    /** Returns null if this instance keeps no record. */
    public @Nullable Found search(RefusalQuery query) {
        RefusalTable records = table;
        if (records == null) {
            return null;
        }
        List<Refusal> matches = records.all().stream().filter(query::matches).toList();
        return new Found(
                matches.size(),
                records.lostUntil(),
                matches.stream().sorted(query.order()).limit(MAX_RESULTS).toList());
    }
}
