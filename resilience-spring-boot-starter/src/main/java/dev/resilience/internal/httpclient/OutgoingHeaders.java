package dev.resilience.internal.httpclient;

import dev.resilience.core.Priority;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.DeadlineScope;
import dev.resilience.internal.support.HeaderNames;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.util.PatternMatchUtils;

/** Writes the time left and the priority into requests for the {@code propagate-to} hosts. */
public final class OutgoingHeaders {
    /** The headers that {@link #write} sets. */
    static final List<String> NAMES = List.of(HeaderNames.TIMEOUT, HeaderNames.PRIORITY);

    /** The next service gets a tenth less time than is left, but at most 250 ms less. */
    private static final long MARGIN_DIVISOR = 10;

    private static final long MAX_MARGIN_MILLIS = 250;

    private final String[] hosts;

    /** The request classes for which a warning has been logged. */
    private final Set<Class<?>> warnedTypes = ConcurrentHashMap.newKeySet();

    public OutgoingHeaders(List<String> hosts) {
        this.hosts = hosts.stream().map(host -> host.toLowerCase(Locale.ROOT)).toArray(String[]::new);
    }

    public boolean covers(URI uri) {
        // URI returns no host for a name with an underscore, which container names may have.
        String host = uri.getHost() != null || uri.getRawAuthority() == null
                ? uri.getHost()
                : uri.getRawAuthority().replaceAll("^.*@|:[0-9]*$", "");
        return host != null && PatternMatchUtils.simpleMatch(hosts, host.toLowerCase(Locale.ROOT));
    }

    /** A redirect may give text that is not a URL. That is not covered. */
    boolean covers(@Nullable String url) {
        try {
            return url != null && covers(new URI(url));
        } catch (URISyntaxException malformed) {
            return false;
        }
    }

    /** Whether no redirect can lead to a host that is not listed. */
    boolean coversEveryHost() {
        return Arrays.asList(hosts).contains("*");
    }

    /**
     * Removes the headers from a request that a redirect could take to any host. Requests to Spring's mock servers keep
     * them.
     */
    void removeAndWarn(HttpHeaders headers, Object request, String remedy) {
        String type = request.getClass().getName();
        if (type.startsWith("org.springframework.mock.") || type.startsWith("org.springframework.test.")) {
            return;
        }
        erase(headers);
        if (warnedTypes.add(request.getClass())) {
            LogFactory.getLog(OutgoingHeaders.class)
                    .warn("The deadline and priority are not sent with a " + type + ", because a redirect could take"
                            + " them to a host outside resilience.http.propagate-to. " + remedy);
        }
    }

    /** It does not use HttpHeaders.remove, whose signature differs between Spring 6 and 7. */
    static void erase(HttpHeaders headers) {
        headers.headerSet().removeIf(header -> HeaderNames.isFromPeer(header.getKey()));
    }

    public void write(Call call, HttpHeaders headers) {
        DeadlineScope deadline = call.deadline();
        if (deadline != null) {
            // The margin covers the network round trip, so that the innermost service gives up first.
            long left = deadline.remaining().toMillis();
            headers.set(HeaderNames.TIMEOUT, Long.toString(left - Math.min(left / MARGIN_DIVISOR, MAX_MARGIN_MILLIS)));
        }
        Priority priority = call.priority();
        if (priority != null) {
            headers.set(HeaderNames.PRIORITY, call.rank(priority).name());
        }
    }

    /**
     * Whether the next service gave up because the time that we sent ran out, which it reports by echoing that time.
     * That is our own deadline, reached early by the margin, and it must be treated as such.
     */
    public static boolean ranOut(DeadlineScope deadline, HttpHeaders sent, HttpHeaders reply) {
        return ranOut(deadline, sent.getFirst(HeaderNames.TIMEOUT), reply);
    }

    static boolean ranOut(DeadlineScope deadline, @Nullable String timeSent, HttpHeaders reply) {
        return timeSent != null && deadline.inForce() != null && timeSent.equals(reply.getFirst(HeaderNames.RAN_OUT));
    }
}
