package dev.resilience.internal.http;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.OverloadedException;
import dev.resilience.core.Reason;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Causes;
import dev.resilience.internal.failures.DataErrors;
import dev.resilience.internal.support.HeaderNames;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;

/** Turns a refusal or a timeout into an RFC 9457 reply. It needs no JSON library. */
public final class ProblemResponses {
    /** A complete error response. */
    public record Problem(boolean refusal, int status, Map<String, String> headers, String json) {
        public byte[] body() {
            return json.getBytes(StandardCharsets.UTF_8);
        }
    }

    /** The headers of a refusal that a page on another origin may read. */
    public static final String EXPOSED =
            String.join(", ", "Retry-After", RateLimitFields.STATE, RateLimitFields.POLICY, HeaderNames.SHED);

    private static final Map<String, String> HEADERS =
            Map.of("Content-Type", "application/problem+json", "Cache-Control", "no-store");

    /** The reply to a caller on the deny list. */
    public static final Problem DENIED = new Problem(
            true,
            403,
            HEADERS,
            "{\"title\":\"Forbidden\",\"status\":403,\"detail\":\"This caller is denied access\",\"reason\":\"denied\"}");

    /** Its status cannot be set, since a status that invites a retry could repeat the write. */
    private static final Problem OUTCOME_UNKNOWN = new Problem(
            false,
            504,
            HEADERS,
            "{\"title\":\"Gateway Timeout\",\"status\":504,\"detail\":\"The outcome is unknown: the request may or may"
                    + " not have taken effect\",\"reason\":\"outcome-unknown\"}");

    /** The reply to a request whose path no rule can judge. */
    static final Problem AMBIGUOUS_PATH = new Problem(
            true,
            400,
            HEADERS,
            "{\"title\":\"Bad Request\",\"status\":400,\"detail\":\"The path has a .. segment\",\"reason\":\"ambiguous-path\"}");

    private final Map<Reason, Integer> statuses = new EnumMap<>(Reason.class);

    public ProblemResponses(HttpSettings settings) {
        Stream.of(Reason.values()).forEach(reason -> statuses.put(reason, settings.statusOf(reason)));
    }

    /**
     * Returns the reply for a refusal or a timeout, even inside a future's wrapper exception. Otherwise returns null.
     */
    public @Nullable Problem of(@Nullable Throwable error) {
        if (error instanceof RefusedException refusal) {
            return problem(refusal.reason(), refusal.guard(), refusal, refusal.retryAfter());
        }
        if (error instanceof DeadlineExceededException timeout) {
            return problem(Reason.DEADLINE_EXCEEDED, timeout.guard(), timeout, Optional.empty());
        }
        if (error instanceof OutcomeUnknownException) {
            return OUTCOME_UNKNOWN;
        }
        if (error != null && DataErrors.isWrapper(error)) {
            Throwable unknown = Causes.find(error, OutcomeUnknownException.class);
            return of(unknown != null ? unknown : Causes.find(error, OverloadedException.class));
        }
        return error instanceof CompletionException || error instanceof ExecutionException
                ? of(error.getCause())
                : null;
    }

    public int statusOf(Reason reason) {
        return statuses.getOrDefault(reason, reason.status());
    }

    private Problem problem(Reason reason, String guard, Throwable error, Optional<Duration> retryAfter) {
        int status = statusOf(reason);
        HttpStatus known = HttpStatus.resolve(status);
        Map<String, String> headers = new LinkedHashMap<>(HEADERS);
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
                status,
                headers,
                "{\"title\":\"" + (known == null ? "Refused" : known.getReasonPhrase()) + "\",\"status\":" + status
                        + ",\"detail\":\"" + escape(String.valueOf(error.getMessage()))
                        + "\",\"reason\":\""
                        + reason.name().toLowerCase(Locale.ROOT).replace('_', '-') + "\",\"guard\":\"" + guard + "\"}");
    }

    private static String escape(String text) {
        StringBuilder json = new StringBuilder(text.length() + 2);
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            json.append(c == '"' || c == '\\' ? "\\" : "").append(c < ' ' ? ' ' : c);
        }
        return json.toString();
    }
}
