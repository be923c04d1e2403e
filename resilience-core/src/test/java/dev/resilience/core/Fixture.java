package dev.resilience.core;

import dev.resilience.core.spi.CurrentCall;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Host;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Request;
import dev.resilience.core.spi.settings.Durations;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** An engine on a manual clock, with a host and a request whose answers the test sets. */
public class Fixture {
    /** What the host treats as a business error. */
    public static final class NotFound extends RuntimeException {}

    /** A request from one address and tenant. */
    public static final class TestRequest extends Request {
        private final String ip;
        private final String tenant;
        private final String tier;

        public TestRequest(String ip, String tenant, String tier) {
            this.ip = ip;
            this.tenant = tenant;
            this.tier = tier;
        }

        @Override
        public String ip() {
            return ip;
        }

        @Override
        public String tenant() {
            return tenant;
        }

        @Override
        public String tier() {
            return tier;
        }

        @Override
        public String route() {
            return "/orders/{id}";
        }

        @Override
        public String header(String name) {
            return null;
        }

        @Override
        protected void announce(Set<String> features) {}
    }

    protected final ManualTime clock = new ManualTime();
    protected final List<Event> events = Collections.synchronizedList(new ArrayList<>());
    protected volatile String user;
    protected volatile boolean inTransaction;
    protected volatile boolean doomed;
    protected final Engine engine = Engine.create(new Time(), new TestHost());
    protected final Resilience resilience = engine.resilience();

    @BeforeEach
    final void listen() {
        resilience.addListener(event -> {
            if (event.type() != Event.Type.REFUSED) {
                events.add(event);
            }
        });
    }

    @AfterEach
    final void leaveRequest() {
        CurrentCall.setRequest(null);
    }

    /** Reads settings written as {@code rate=10/s burst=5}. */
    public static Map<String, String> settings(String text) {
        Map<String, String> settings = new HashMap<>();
        for (String pair : text.split(" ", -1)) {
            if (!pair.isEmpty()) {
                settings.put(pair.substring(0, pair.indexOf('=')), pair.substring(pair.indexOf('=') + 1));
            }
        }
        return settings;
    }

    /** Adds to the guard named "it", and returns that guard as it now is. */
    protected final Guard define(Kind kind, String settings) {
        return define(kind, "it", settings);
    }

    protected final Guard define(Kind kind, String name, String settings) {
        resilience.define(kind, name, settings(settings));
        return resilience.guard(name);
    }

    protected final void advance(String time) {
        clock.advance(Durations.parse(time));
    }

    protected final Object state(Kind kind, String key) {
        return engine.get(GuardKind.of(kind), "it").state().get(key);
    }

    protected final long count(Kind kind, String outcome) {
        return engine.get(GuardKind.of(kind), "it").counts().get(outcome).sum();
    }

    protected final List<String> details(Event.Type type) {
        return events.stream()
                .filter(event -> event.type() == type)
                .map(Event::detail)
                .toList();
    }

    /** Runs after each timer, before the clock moves on. */
    protected void settle() {}

    private final class Time implements TimeSource {
        @Override
        public long nanos() {
            return clock.nanos();
        }

        @Override
        public Runnable schedule(long delayNanos, Runnable task) {
            return clock.schedule(delayNanos, () -> {
                task.run();
                settle();
            });
        }

        @Override
        public void execute(Runnable task) {
            clock.execute(task);
        }
    }

    private final class TestHost implements Host {
        @Override
        public boolean knowsUsers() {
            return true;
        }

        @Override
        public boolean knowsTenants() {
            return true;
        }

        @Override
        public String user() {
            return user;
        }

        @Override
        public Outcome classify(Throwable error) {
            return error instanceof NotFound ? Outcome.BUSINESS : Outcome.FAILURE;
        }

        @Override
        public boolean inTransaction() {
            return inTransaction;
        }

        @Override
        public boolean transactionDoomed() {
            return doomed;
        }
    }
}
