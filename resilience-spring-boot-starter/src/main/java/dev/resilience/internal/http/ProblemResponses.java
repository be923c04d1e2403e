package dev.resilience.internal.http;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.OverloadedException;
import dev.resilience.core.Reason;
import dev.resilience.core.RefusedException;
import dev.resilience.internal.failures.Refusals;
import dev.resilience.internal.refusals.RefusalLog;
import dev.resilience.internal.support.HeaderNames;
import java.time.Duration;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/** Turns a refusal or a timeout into an RFC 9457 reply. It needs no JSON library. */
public final class ProblemResponses {
    /**
     * Why a request was ended, and the status and headers that say so.
     *
     * @param refusal false for a timeout and an unknown outcome, which are failures
     */
    public record Problem(
            boolean refusal,
            int status,
            Map<String, String> headers,
            String reason,
            @Nullable String guard,
            String detail,
            Optional<Duration> retryAfter) {
        private Problem(boolean refusal, int status, String reason, String detail) {
            this(refusal, status, NO_STORE, reason, null, detail, Optional.empty());
        }

        public String title() {
            HttpStatus known = HttpStatus.resolve(status);
            return known == null ? "Refused" : known.getReasonPhrase();
        }

        public String json() {
            return "{\"title\":\"" + title() + "\",\"status\":" + status
                    + ",\"detail\":\"" + escape(detail) + "\",\"reason\":\"" + reason
                    + (guard == null ? "" : "\",\"guard\":\"" + escape(guard)) + "\"}";
        }
    }

    /** The headers of a refusal that a page on another origin may read. */
    public static final String EXPOSED_HEADERS =
            String.join(", ", "Retry-After", RateLimitFields.STATE, RateLimitFields.POLICY, HeaderNames.SHED);

    private static final Map<String, String> NO_STORE = Map.of("Cache-Control", "no-store");

    /** The reply to a caller on the deny list. */
    public static final Problem DENIED = new Problem(true, 403, "denied", "This caller is denied access");

    /** Its status is not configurable, because a status that invites a retry could repeat the write. */
    private static final Problem OUTCOME_UNKNOWN = new Problem(
            false, 504, "outcome-unknown", "The outcome is unknown: the request may or may not have taken effect");

    /** The reply to a request whose path cannot be matched safely against the rules. */
    static final Problem AMBIGUOUS_PATH = new Problem(true, 400, "ambiguous-path", "The path has a .. segment");

    private final Map<Reason, Integer> statuses = new EnumMap<>(Reason.class);

    public ProblemResponses(HttpSettings settings) {
        Stream.of(Reason.values()).forEach(reason -> statuses.put(reason, settings.statusOf(reason)));
    }

    /** Returns the reply for a refusal, a timeout or an unknown outcome, however it is wrapped. Otherwise returns null. */
    public @Nullable Problem of(@Nullable Throwable error) {
        Throwable own = Refusals.find(error);
        if (own instanceof RefusedException refusal) {
            return problem(refusal.reason(), refusal.guard(), refusal, refusal.retryAfter());
        }
        if (own instanceof DeadlineExceededException timeout) {
            return problem(Reason.DEADLINE_EXCEEDED, timeout.guard(), timeout, Optional.empty());
        }
        return own == null ? null : OUTCOME_UNKNOWN;
    }

    public int statusOf(Reason reason) {
        return statuses.getOrDefault(reason, reason.status());
    }

    private Problem problem(Reason reason, String guard, Throwable error, Optional<Duration> retryAfter) {
        Map<String, String> headers = new LinkedHashMap<>(NO_STORE);
        retryAfter.ifPresent(
                wait -> headers.put("Retry-After", Long.toString(RateLimitFields.seconds(wait.toNanos()))));
        if (error instanceof OverloadedException shed) {
            headers.put(HeaderNames.SHED, shed.priority().name());
        } else if (error instanceof DeadlineExceededException late && late.isRemote()) {
            headers.put(HeaderNames.RAN_OUT, Long.toString(late.allowed().toMillis()));
        } else if (reason == Reason.RATE_LIMITED && retryAfter.isPresent()) {
            headers.put(
                    RateLimitFields.STATE,
                    RateLimitFields.state(guard, 0, retryAfter.get().toNanos()));
        }
        return new Problem(
                error instanceof RefusedException,
                statusOf(reason),
                headers,
                RefusalLog.nameOf(reason),
                guard,
                String.valueOf(error.getMessage()),
                retryAfter);
    }

    private static String escape(String text) {
        char[] printable = text.toCharArray();
        for (int i = 0; i < printable.length; i++) {
            printable[i] = printable[i] < ' ' ? ' ' : printable[i];
        }
        return new String(printable).replace("\\", "\\\\").replace("\"", "\\\"");
    }
}
