package dev.resilience.internal.httpclient;

import dev.resilience.internal.support.HeaderNames;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.net.URI;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpResponse;

/** Follows a redirect with a new request, by the rules of RFC 9110, section 15.4, and without our headers. */
final class RedirectedRequest extends RequestDecorator {
    /** As many as browsers and HttpURLConnection follow. */
    private static final int MAX_REDIRECTS = 20;

    private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);
    private static final Set<String> SAME_ORIGIN_HEADERS =
            Set.of("authorization", "cookie", "host", "origin", "referer");

    private final Predicate<URI> followed;
    private final ClientHttpRequestFactory factory;
    private final int earlierRedirects;
    private @Nullable Body body;
    private @Nullable ByteArrayOutputStream buffer;

    /** The factory creates the next request, and adds our headers again if its host is listed. */
    RedirectedRequest(
            ClientHttpRequest request,
            Predicate<URI> followed,
            ClientHttpRequestFactory factory,
            int earlierRedirects) {
        super(request);
        this.followed = followed;
        this.factory = factory;
        this.earlierRedirects = earlierRedirects;
    }

    @Override
    public void setBody(Body body) {
        this.body = body;
        super.setBody(body);
    }

    @Override
    public OutputStream getBody() {
        if (buffer == null) {
            buffer = new ByteArrayOutputStream();
        }
        return buffer;
    }

    @Override
    public ClientHttpResponse execute() throws IOException {
        if (buffer != null) {
            setBody(buffer::writeTo);
        }
        ClientHttpResponse response = request.execute();
        int status = statusOf(response).value();
        URI location = REDIRECTS.contains(status) ? locationOf(response) : null;
        if (location == null || !followed.test(location)) {
            return response;
        }
        response.close();
        if (earlierRedirects >= MAX_REDIRECTS) {
            throw new ProtocolException("The server redirected more than " + MAX_REDIRECTS + " times");
        }
        return next(location, methodAfter(status)).execute();
    }

    private @Nullable URI locationOf(ClientHttpResponse response) throws ProtocolException {
        String location = response.getHeaders().getFirst(HttpHeaders.LOCATION);
        try {
            return location == null ? null : getURI().resolve(location.replace(" ", "%20"));
        } catch (IllegalArgumentException malformed) {
            response.close();
            throw new ProtocolException("The server redirected to an invalid location: " + malformed.getMessage());
        }
    }

    private HttpMethod methodAfter(int status) {
        boolean becomesGet = status == HttpStatus.SEE_OTHER.value()
                ? !getMethod().equals(HttpMethod.HEAD)
                : status < HttpStatus.SEE_OTHER.value() && getMethod().equals(HttpMethod.POST);
        return becomesGet ? HttpMethod.GET : getMethod();
    }

    private ClientHttpRequest next(URI location, HttpMethod method) throws IOException {
        ClientHttpRequest next = factory.createRequest(location, method);
        boolean sameOrigin = location.getScheme().equalsIgnoreCase(getURI().getScheme())
                && Objects.equals(location.getRawAuthority(), getURI().getRawAuthority());
        boolean sameMethod = method.equals(getMethod());
        getHeaders().forEach((name, values) -> {
            String lower = name.toLowerCase(Locale.ROOT);
            if (!HeaderNames.isFromPeer(name)
                    && (sameOrigin || !SAME_ORIGIN_HEADERS.contains(lower))
                    && (sameMethod || !lower.startsWith("content-"))) {
                values.forEach(value -> next.getHeaders().add(name, value));
            }
        });
        if (body != null && sameMethod) {
            setBody(next, body);
        }
        return next;
    }
}
