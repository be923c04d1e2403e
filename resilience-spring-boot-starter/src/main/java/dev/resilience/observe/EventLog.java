package dev.resilience.observe;

import dev.resilience.core.Event;
import dev.resilience.core.Limiter;
import dev.resilience.core.Listener;
import dev.resilience.core.RefusedException;
import dev.resilience.core.internal.Engine;
import dev.resilience.core.ratelimit.RateLimit;
import dev.resilience.core.settings.Stated;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Logs changes of state, and failures that a substitute hides, at a bounded rate. A refusal is never a line. */
public final class EventLog implements Listener {
    private static final Log LOG = LogFactory.getLog(EventLog.class);

    private final Limiter changes;
    private final Limiter failures;

    public EventLog(Engine engine) {
        changes = limiter(engine, "30/m");
        failures = limiter(engine, "1/m");
    }

    private static Limiter limiter(Engine engine, String rate) {
        return new RateLimit(engine, "log", Map.of("rate", new Stated(rate, "built in")));
    }

    @Override
    public void on(Event event) {
        switch (event.type()) {
            case SETTING_CHANGED -> LOG.info(event.source() + ": " + event.detail());
            case STATE_CHANGED -> {
                // A breaker with many keys can change as often as it is called.
                if (changes.tryAcquire(event.source(), 1)) {
                    LOG.warn(event.source() + " is " + event.detail());
                }
            }
            case DEGRADED -> {
                if (!(event.cause() instanceof RefusedException) && failures.tryAcquire(event.source(), 1)) {
                    LOG.warn(
                            event.source() + " failed, and its " + event.detail()
                                    + " was served. This is logged at most once a minute.",
                            event.cause());
                }
            }
            default -> {}
        }
    }
}
