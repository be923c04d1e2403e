package dev.resilience.internal.redis;

import java.util.List;

/** The Redis key through which instances share their status. Its two scripts describe their arguments. */
public final class FleetKey {
    private static final LuaScript REPORT = LuaScript.named("fleet-report");
    private static final LuaScript READ = LuaScript.named("fleet-read");

    private final RedisSession session;

    FleetKey(RedisSession session) {
        this.session = session;
    }

    /** Blocks until Redis replies, and throws {@link IllegalStateException} with the cause if it does not. */
    public List<Object> report(List<String> arguments) {
        return run(REPORT, arguments);
    }

    /** Blocks and throws as {@link #report} does. */
    public List<Object> read(List<String> searches) {
        return run(READ, searches);
    }

    /** How many instances use Redis, whether or not they report. */
    public int instances() {
        return session.instances();
    }

    public boolean isInOutage() {
        return session.outage() != null;
    }

    private List<Object> run(LuaScript script, List<String> arguments) {
        return session.runBlocking(script, session.key("fleet"), arguments.toArray(String[]::new));
    }
}
