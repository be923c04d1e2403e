package dev.resilience.internal.observe;

import dev.resilience.core.Event;
import dev.resilience.core.Kind;
import dev.resilience.core.Limiter;
import dev.resilience.core.RefusedException;
import dev.resilience.core.TimeSource;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.core.spi.settings.Values;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.util.StringUtils;

/**
 * Logs state changes, and failures that a fallback or stale value hides, at a limited rate. It keeps the latest events
 * for the actuator. Refusals are never logged.
 */
public final class EventLog {
    private static final Log LOG = LogFactory.getLog(EventLog.class);
    private static final int MAX_EVENTS = 200;
    private static final int MAX_DETAIL_LENGTH = 2000;

    private final Limiter changes;
    private final Limiter failures;
    private final Deque<Map<String, Object>> recent = new ArrayDeque<>();
    private long count;

    EventLog(TimeSource time) {
        changes = limiter(time, "30/m");
        failures = limiter(time, "1/m");
    }

    static Limiter limiter(TimeSource time, String rate) {
        return (Limiter) GuardKind.of(Kind.RATE_LIMIT)
                .create(Engine.create(time, Host.NONE), "log", Map.of("rate", new SettingValue(rate, "built in")));
    }

    public void on(Event event) {
        switch (event.type()) {
            case SETTING_CHANGED -> LOG.info(event.source() + ": " + remember(event));
            case STATE_CHANGED -> {
                // A breaker with many keys can change as often as it is called.
                if (changes.tryAcquire(event.source(), 1)) {
                    LOG.warn(event.source() + " is " + remember(event));
                }
            }
            case DEGRADED -> {
                if (!(event.cause() instanceof RefusedException) && failures.tryAcquire(event.source(), 1)) {
                    LOG.warn(
                            event.source() + " failed, and its " + remember(event)
                                    + " was served. This is logged at most once a minute.",
                            event.cause());
                }
            }
            default -> {}
        }
    }

    /**
     * Stores the event, and returns its detail as one line. Only the type of a cause is stored, because its message may
     * contain a user's data.
     */
    private synchronized String remember(Event event) {
        String detail = StringUtils.truncate(event.detail(), MAX_DETAIL_LENGTH).replaceAll("\\p{Cc}", " ");
        Map<String, Object> entry = new LinkedHashMap<>();
        entry.put("id", ++count);
        entry.put("at", Instant.now().toString());
        entry.put("type", Values.format(event.type()));
        entry.put("source", event.source());
        entry.put("detail", detail);
        Optional.ofNullable(event.cause())
                .ifPresent(cause -> entry.put("cause", cause.getClass().getName()));
        recent.addFirst(entry);
        if (recent.size() > MAX_EVENTS) {
            recent.removeLast();
        }
        return detail;
    }

    /** Newest first. */
    public synchronized List<Map<String, Object>> recent() {
        return List.copyOf(recent);
    }
}
