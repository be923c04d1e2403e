package dev.resilience.internal.actuator;

import dev.resilience.changes.ChangeStore;
import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.core.spi.settings.Text;
import dev.resilience.core.spi.settings.Values;
import dev.resilience.internal.changes.ChangeRequest;
import dev.resilience.internal.changes.UnconfirmedWrite;
import dev.resilience.internal.changes.VersionConflict;
import java.security.Principal;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/** What the endpoints' replies have in common. */
final class EndpointResponses {
    /** Room for several mistakes with their advice. A message may repeat input, so it needs a bound. */
    private static final int MAX_ERROR_LENGTH = 1500;

    /** It differs from 503, which means that the change was certainly not stored. */
    private static final int STATUS_OUTCOME_UNKNOWN = 504;

    private static final int STATUS_CONFLICT = 409;

    private EndpointResponses() {}

    /** Boot's own error body hides the reason, so a mistake is answered with a body that gives it. */
    static WebEndpointResponse<Map<String, Object>> orError(int status, Supplier<Map<String, Object>> reply) {
        try {
            return new WebEndpointResponse<>(reply.get());
        } catch (IllegalArgumentException e) {
            return error(status, e.getMessage());
        } catch (VersionConflict e) {
            return new WebEndpointResponse<>(e.reply(), STATUS_CONFLICT);
        } catch (ChangeStore.Unavailable e) {
            return error(
                    UnconfirmedWrite.caused(e)
                            ? STATUS_OUTCOME_UNKNOWN
                            : WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE,
                    e.getMessage());
        }
    }

    static WebEndpointResponse<Map<String, Object>> error(int status, @Nullable String why) {
        return new WebEndpointResponse<>(Map.of("error", Text.shorten(String.valueOf(why), MAX_ERROR_LENGTH)), status);
    }

    /** Reads the parameters that every write accepts in addition to its action. */
    static ChangeRequest changeRequest(
            @Nullable Principal who,
            @Nullable String reason,
            @Nullable String expiresIn,
            @Nullable String local,
            @Nullable String ifVersion) {
        return new ChangeRequest(
                who == null ? "anonymous" : who.getName(),
                reason,
                expiresIn == null || Names.same(expiresIn, "never")
                        ? null
                        : (Duration) parse("expiresIn", Duration.class, expiresIn),
                flag("local", local),
                ifVersion == null ? null : version("ifVersion", ifVersion));
    }

    static long version(String name, String text) {
        int number = (Integer) parse(name, Integer.class, text);
        if (number < 0) {
            throw new IllegalArgumentException(name + " is " + number + ". A version is 0 or more.");
        }
        return number;
    }

    static boolean flag(String name, @Nullable String text) {
        return text != null && (Boolean) parse(name, boolean.class, text);
    }

    private static Object parse(String name, Class<?> type, String text) {
        try {
            return Values.parse(type, text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    name + " " + Text.quote(text) + ": " + (text.isBlank() ? "the value is empty." : e.getMessage()),
                    e);
        }
    }

    static Map<String, Object> stateAndCounts(NamedGuard<?> guard) {
        Map<String, Object> stateAndCounts = new LinkedHashMap<>(guard.state());
        Map<String, Long> counts = new LinkedHashMap<>();
        guard.counts().forEach((outcome, count) -> counts.put(outcome, count.sum()));
        stateAndCounts.put("counts", counts);
        return stateAndCounts;
    }
}
