package dev.resilience.internal.httpclient;

import dev.resilience.internal.support.HeaderNames;
import java.nio.charset.StandardCharsets;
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
        int status, String priority, @Nullable String retryAfter) {
    public static final String DETAIL = "The request was not sent, because the service is shedding such requests";

    private static final Pattern BELOW_P0 = Pattern.compile("P[1-3]");
    private static final Pattern SECONDS = Pattern.compile("[0-9]{1,9}");

    /** Returns null unless the reply says that a call below P0 was shed. */
    static @Nullable ShedReply of(int status, HttpHeaders headers) {
        String priority = status < HttpStatus.BAD_REQUEST.value() ? null : headers.getFirst(HeaderNames.SHED);
        if (priority == null || !BELOW_P0.matcher(priority).matches()) {
            return null;
        }
        String wait = headers.getFirst(HttpHeaders.RETRY_AFTER);
        return new ShedReply(
                status, priority, wait != null && SECONDS.matcher(wait).matches() ? wait : null);
    }

    public String statusText() {
        HttpStatus known = HttpStatus.resolve(status);
        return known == null ? "Refused" : known.getReasonPhrase();
    }

    public void writeHeaders(BiConsumer<String, String> headers) {
        headers.accept(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        headers.accept(HttpHeaders.CACHE_CONTROL, "no-store");
        headers.accept(HeaderNames.SHED, priority);
        if (retryAfter != null) {
            headers.accept(HttpHeaders.RETRY_AFTER, retryAfter);
        }
    }

    public byte[] body() {
        return ("{\"title\":\"" + statusText() + "\",\"status\":" + status
                        + ",\"detail\":\"" + DETAIL + "\""
                        + ",\"reason\":\"overloaded\",\"guard\":\"" + PeerThrottle.NAME + "\"}")
                .getBytes(StandardCharsets.UTF_8);
    }
}
