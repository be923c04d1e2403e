package dev.resilience.internal.httpclient;

import dev.resilience.core.Priority;
import dev.resilience.internal.failures.HttpErrors;
import dev.resilience.internal.http.ProblemResponses;
import dev.resilience.internal.support.HeaderNames;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;

/**
 * A peer's shed reply, to be repeated for a request that is not sent. Each client turns it into a response of its own
 * type, so status handlers, exceptions and guards cannot tell the two apart. The peer's body and other headers are not
 * kept, because they were written for another caller.
 */
public record ShedReply(
        int status, Priority priority, @Nullable String retryAfter) {
    private static final String DETAIL = "The request was not sent, because the service is shedding such requests";

    private static final Pattern SECONDS = Pattern.compile("[0-9]{1,9}");

    /** Returns null unless the reply says that a call below P0 was shed. */
    public static @Nullable ShedReply of(int status, HttpHeaders headers) {
        String priority = status < HttpStatus.BAD_REQUEST.value() ? null : headers.getFirst(HeaderNames.SHED);
        if (priority == null || !HttpErrors.isShedPriority(priority)) {
            return null;
        }
        String wait = headers.getFirst(HttpHeaders.RETRY_AFTER);
        return new ShedReply(
                status,
                Priority.valueOf(priority.strip().toUpperCase(Locale.ROOT)),
                wait != null && SECONDS.matcher(wait).matches() ? wait : null);
    }

    public void writeHeaders(BiConsumer<String, String> headers) {
        headers.accept(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        headers.accept(HttpHeaders.CACHE_CONTROL, "no-store");
        headers.accept(HeaderNames.SHED, priority.name());
        if (retryAfter != null) {
            headers.accept(HttpHeaders.RETRY_AFTER, retryAfter);
        }
    }

    /** The reply's body. It has no headers, which {@link #writeHeaders} sets. */
    public ProblemResponses.Problem problem() {
        Optional<Duration> wait =
                Optional.ofNullable(retryAfter).map(Long::parseLong).map(Duration::ofSeconds);
        return new ProblemResponses.Problem(true, status, Map.of(), "overloaded", PeerThrottle.NAME, DETAIL, wait);
    }
}
