package dev.resilience.internal.redis;

import dev.resilience.core.Algorithm;
import dev.resilience.core.spi.SharedState;
import dev.resilience.core.spi.settings.Names;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The state of shared limits in Redis: one hash for each key, which one script reads and writes. Concurrent calls on a
 * key share a run of the script, which still decides each of them in turn.
 *
 * <p>Several limits on one call are asked in turn, and a refusal refunds the others, so their keys need no common slot.
 * When a limit's settings change, a key's permits carry over at its next call. Instances that disagree on them, as in a
 * rolling deployment, each apply their own to the one allowance. Sliding windows with different periods then drop
 * entries after the shorter period. A decision that reached a hanging Redis may still take its permits when Redis
 * resumes.
 *
 * <p>The scripts read {@code TIME} and then write, which needs Redis 5. On Redis 6.2, {@code min-replicas-to-write}
 * does not stop them.
 */
final class RedisLimits implements SharedState {
    /** A call waits for its batch for at most this part of the budget, so that a distant Redis still answers in time. */
    private static final int DELAYS_PER_BUDGET = 10;

    private record Allowance(Limit limit, @Nullable String key) {
        Allowance(Ask ask) {
            this(ask.limit(), ask.key());
        }
    }

    /** A request for permits or, with the answer that had {@code granted} them, a refund. */
    private record Request(Ask ask, @Nullable Answer granted, CompletableFuture<@Nullable Answer> answer) {
        boolean repeats(Request other) {
            return granted == null && other.granted == null && ask.equals(other.ask);
        }
    }

    private final RedisSession session;
    private final LuaScript script;
    private final Duration longestDelay;
    private final Batches<Allowance, Request> batches;

    /** The start of the keys of each limit and tier. Settings bound its size. */
    private final Map<String, String> prefixes = new ConcurrentHashMap<>();

    RedisLimits(RedisSession session, LuaScript script) {
        this.session = session;
        this.script = script;
        longestDelay = session.budget().dividedBy(DELAYS_PER_BUDGET);
        batches = new Batches<>(longestDelay, this::send);
    }

    @Override
    public CompletableFuture<@Nullable Answer> take(Ask ask) {
        return submit(ask, null);
    }

    /** A refund is batched like a take, so that its caller's next take does not overtake it. */
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // A refund that is lost only makes the limit stricter.
    public void refund(Ask ask, Answer granted) {
        submit(ask, granted);
    }

    private CompletableFuture<@Nullable Answer> submit(Ask ask, @Nullable Answer granted) {
        if (session.outage() != null) {
            return CompletableFuture.completedFuture(null);
        }
        Request request = new Request(ask, granted, new CompletableFuture<>());
        Allowance allowance = new Allowance(ask);
        batches.submit(allowance, request);
        if (jitterTolerance(ask) < longestDelay.toNanos()) {
            batches.sendNow(allowance);
        }
        return request.answer;
    }

    /**
     * How much earlier than its rate allows a call may arrive, and still be admitted. A batch reaches Redis as a burst,
     * so a longer wait for it could get such calls refused.
     */
    private static double jitterTolerance(Ask ask) {
        Limit limit = ask.limit();
        double burst = (double) (limit.capacity() - ask.cost()) * limit.interval();
        return limit.algorithm() == Algorithm.LEAKY_BUCKET
                ? Math.min(burst, (double) ask.maxWait())
                : burst + ask.maxWait();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The session reports errors, and then replies with null.
    private void send(Allowance allowance, List<Request> requests, Runnable onReply) {
        session.run(script, requests.size(), key(allowance), arguments(allowance, requests))
                .thenAccept(reply -> {
                    for (int i = 0; i < requests.size(); i++) {
                        // The next batch is sent just before the last caller is woken. So earlier callers may return in
                        // time to join it, and a single caller finds its key idle.
                        if (i == requests.size() - 1) {
                            onReply.run();
                        }
                        requests.get(i).answer.complete(reply == null ? null : answer(reply, i));
                    }
                });
    }

    private static Answer answer(List<Object> reply, int request) {
        int at = 1 + 3 * request;
        return new Answer(
                (Long) reply.get(at), (Long) reply.get(at + 1), (Long) reply.get(at + 2), (Long) reply.get(0));
    }

    private String key(Allowance allowance) {
        Limit limit = allowance.limit;
        String prefix = prefixes.computeIfAbsent(
                limit.name() + ":" + limit.tier(),
                absent -> session.key("limit:" + Names.squash(limit.name()) + ":" + RedisSession.escape(limit.tier())));
        return allowance.key == null ? prefix : prefix + ":" + RedisSession.escape(allowance.key);
    }

    /** The arguments, as {@code limit.lua} describes them. */
    private static String[] arguments(Allowance allowance, List<Request> requests) {
        List<String> all = new ArrayList<>();
        all.add(shape(allowance.limit));
        all.add(allowance.key == null ? "0" : "1");
        int next = 0;
        while (next < requests.size()) {
            int first = next++;
            Request request = requests.get(first);
            while (next < requests.size() && requests.get(next).repeats(request)) {
                next++;
            }
            Answer granted = request.granted;
            Collections.addAll(
                    all,
                    granted == null ? "take" : "refund",
                    Integer.toString(request.ask.cost()),
                    Long.toString(request.ask.charge()),
                    Long.toString(granted == null ? request.ask.maxWait() : granted.stamp()),
                    Long.toString(granted == null ? next - first : granted.delay()));
        }
        return all.toArray(String[]::new);
    }

    private static String shape(Limit limit) {
        char algorithm = switch (limit.algorithm()) {
            case SLIDING_WINDOW -> 's';
            case FIXED_WINDOW -> 'f';
            case LEAKY_BUCKET -> 'l';
            default -> 't';
        };
        return algorithm + " " + limit.count() + " " + limit.period() + " " + limit.interval() + " " + limit.capacity()
                + (limit.boundedQueue() ? " 1" : " 0");
    }

    @Override
    public long budget() {
        return session.budget().toNanos();
    }

    @Override
    public void overdue(Ask ask) {
        session.overdue(key(new Allowance(ask)));
    }

    @Override
    public int instances() {
        return session.instances();
    }
}
