package dev.resilience.internal.actuator;

import dev.resilience.core.spi.settings.Text;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.json.JsonParseException;
import org.springframework.boot.json.JsonParser;
import org.springframework.boot.json.JsonParserFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.InvalidMediaTypeException;
import org.springframework.http.MediaType;
import org.springframework.http.server.PathContainer;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/**
 * Validates the body of a request to one of our endpoints before Boot reads it. On Spring MVC, Boot would hold a body
 * of any size in memory, even for a read operation. On both stacks it answers a malformed body without giving the
 * cause.
 */
final class ActuatorBodies {
    /** The longest value with every character as a JSON escape is 96 kB. WebFlux's own default limit is twice this. */
    static final int MAX_BYTES = 128 * 1024;

    /** After Spring Security's filter, so that only authorized users learn what an endpoint accepts. */
    static final int FILTER_ORDER = 0;

    /** How long the rest of a refused body is discarded, so that a client which is still sending can read the reply. */
    static final Duration LINGER = Duration.ofSeconds(5);

    static final ErrorReply TOO_LARGE =
            new ErrorReply(413, "The body is too large. It can have at most " + MAX_BYTES + " bytes.");

    private static final List<String> IDS =
            List.of("resilience", "degradation", "resiliencechanges", "resiliencecallers", "resilienceconsole");
    private static final String EXAMPLE = " Send one flat JSON object, such as {\"name\":\"value\"}.";

    /** An error reply in the form that the endpoints themselves give. */
    record ErrorReply(int status, String error) {
        /** The error holds no control characters, since all input in it has passed {@link Text#excerpt}. */
        byte[] json() {
            return ("{\"error\":\"" + error.replace("\\", "\\\\").replace("\"", "\\\"") + "\"}")
                    .getBytes(StandardCharsets.UTF_8);
        }
    }

    private final Supplier<List<PathPattern>> paths;
    private final Supplier<JsonParser> parser = SingletonSupplier.of(JsonParserFactory::getJsonParser);

    /** Filters are created before the endpoints are, so the paths are looked up at the first request. */
    ActuatorBodies(ObjectProvider<PathMappedEndpoints> endpoints) {
        paths = SingletonSupplier.of(() -> endpoints.stream()
                .flatMap(all -> IDS.stream().flatMap(id -> Stream.ofNullable(all.getPath(EndpointId.of(id)))))
                .map(path -> PathPatternParser.defaultInstance.parse(path + "/**"))
                .toList());
    }

    boolean covers(PathContainer pathWithinApplication) {
        for (PathPattern path : paths.get()) {
            if (path.matches(pathWithinApplication)) {
                return true;
            }
        }
        return false;
    }

    /** The error to send, or null if an endpoint can accept this body. */
    @Nullable
    ErrorReply check(@Nullable String contentType, byte[] body) {
        if (body.length > MAX_BYTES) {
            return TOO_LARGE;
        }
        Charset charset = jsonCharset(contentType);
        if (charset == null) {
            return body.length == 0
                    ? null
                    : new ErrorReply(415, "The body is not declared as JSON. Send Content-Type: application/json.");
        }
        try {
            String json = charset.newDecoder().decode(ByteBuffer.wrap(body)).toString();
            return json.isEmpty() ? null : checkJson(json.replaceFirst("^\ufeff", ""));
        } catch (CharacterCodingException e) {
            return new ErrorReply(400, "The body is not valid " + charset + ". Send it in UTF-8.");
        }
    }

    /** Null unless the type is JSON. */
    private static @Nullable Charset jsonCharset(@Nullable String contentType) {
        try {
            MediaType type = MediaType.parseMediaType(Objects.requireNonNullElse(contentType, ""));
            return type.getSubtype().endsWith("json")
                    ? Objects.requireNonNullElse(type.getCharset(), StandardCharsets.UTF_8)
                    : null;
        } catch (InvalidMediaTypeException e) {
            return null;
        }
    }

    private @Nullable ErrorReply checkJson(String json) {
        if (!json.strip().startsWith("{")) {
            return new ErrorReply(400, "The body is not a JSON object: it reads " + Text.quote(json) + "." + EXAMPLE);
        }
        try {
            return parser.get().parseMap(json).entrySet().stream()
                    .filter(each -> each.getValue() instanceof Map || each.getValue() instanceof Collection)
                    .findFirst()
                    .map(nested -> new ErrorReply(
                            400,
                            Text.quote(nested.getKey()) + " is a list or an object. Write a list as one string with"
                                    + " commas." + EXAMPLE))
                    .orElse(null);
        } catch (JsonParseException e) {
            String cause =
                    String.valueOf(NestedExceptionUtils.getMostSpecificCause(e).getMessage());
            // Jackson's message continues with the source location, which here is only a note about its own settings.
            String brief = cause.split("\\R| \\(start marker", 2)[0];
            return new ErrorReply(400, "The body is not valid JSON: " + Text.excerpt(brief) + "." + EXAMPLE);
        }
    }
}
