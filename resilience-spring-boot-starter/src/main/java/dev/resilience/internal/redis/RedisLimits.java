package dev.resilience.internal.redis;

import dev.resilience.core.spi.SharedState;
import dev.resilience.core.spi.settings.Names;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The state of shared limits in Redis: one hash for each key, which one script reads and writes. */
final class RedisLimits implements SharedState {
    private final RedisSession session;
    private final LuaScript script;

    /** The start of the keys of each limit and tier. Settings bound its size. */
    private final Map<String, String> prefixes = new ConcurrentHashMap<>();

    RedisLimits(RedisSession session, LuaScript script) {
        this.session = session;
        this.script = script;
    }

    @Override
    public CompletableFuture<@Nullable Answer> take(Ask ask) {
        return session.run(script, key(ask), arguments(ask))
                .thenApply(reply -> reply == null
                        ? null
                        : new Answer(
                                (Long) reply.get(0), (Long) reply.get(1), (Long) reply.get(2), (Long) reply.get(3)));
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // A refund that is lost only makes the limit stricter.
    public void refund(Ask ask, Answer granted) {
        String[] arguments = Arrays.copyOf(arguments(ask), 7);
        arguments[5] = Long.toString(granted.stamp());
        arguments[6] = Long.toString(granted.delay());
        session.run(script, key(ask), arguments);
    }

    private String key(Ask ask) {
        Limit limit = ask.limit();
        String prefix = prefixes.computeIfAbsent(
                limit.name() + ":" + limit.tier(),
                absent -> session.key("limit:" + Names.squash(limit.name()) + ":" + RedisSession.escape(limit.tier())));
        String key = ask.key();
        return key == null ? prefix : prefix + ":" + RedisSession.escape(key);
    }

    private static String[] arguments(Ask ask) {
        Limit limit = ask.limit();
        char algorithm = switch (limit.algorithm()) {
            case SLIDING_WINDOW -> 's';
            case FIXED_WINDOW -> 'f';
            case LEAKY_BUCKET -> 'l';
            default -> 't';
        };
        return new String[] {
            algorithm + " " + limit.count() + " " + limit.period() + " " + limit.interval() + " " + limit.capacity()
                    + (limit.boundedQueue() ? " 1" : " 0"),
            Integer.toString(ask.cost()),
            Long.toString(ask.charge()),
            Long.toString(ask.maxWait()),
            ask.key() == null ? "0" : "1"
        };
    }

    @Override
    public long budget() {
        return session.budget().toNanos();
    }

    @Override
    public void overdue(Ask ask) {
        session.overdue(key(ask));
    }

    @Override
    public int instances() {
        return session.instances();
    }
}
