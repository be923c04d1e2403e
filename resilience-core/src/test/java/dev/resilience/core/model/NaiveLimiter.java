package dev.resilience.core.model;

import dev.resilience.core.Algorithm;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The four algorithms as a textbook states them. It keeps every grant, and tries each millisecond in turn. */
final class NaiveLimiter implements Subject {
    private record Grant(long asked, long at, int cost) {}

    private final Scenario.Limit limit;
    private final Map<String, List<Grant>> grants = new HashMap<>();

    /** The windows serve in order of arrival: no call goes before one that was granted earlier, even if refunded. */
    private final Map<String, Long> latest = new HashMap<>();

    private List<Grant> lastAsked;
    private long now;

    NaiveLimiter(Scenario.Limit limit) {
        this.limit = limit;
    }

    @Override
    public void advance(long millis) {
        now += millis;
    }

    @Override
    public long ask(String key, int cost) {
        lastAsked = grants.computeIfAbsent(key, absent -> new ArrayList<>());
        boolean window = limit.algorithm() == Algorithm.FIXED_WINDOW || limit.algorithm() == Algorithm.SLIDING_WINDOW;
        long first = window ? Math.max(now, latest.getOrDefault(key, 0L)) : now;
        for (long at = first; cost <= capacity() && at <= now + limit.maxWait(); at++) {
            if (mayGo(lastAsked, at, cost)) {
                lastAsked.add(new Grant(now, at, cost));
                latest.put(key, at);
                return at - now;
            }
        }
        return REFUSED;
    }

    @Override
    public void refund() {
        lastAsked.remove(lastAsked.size() - 1);
    }

    private long capacity() {
        if (limit.burst() > 0) {
            return limit.burst();
        }
        return limit.algorithm() == Algorithm.LEAKY_BUCKET
                ? Math.max(limit.count(), limit.maxWait() / limit.interval() + 1)
                : limit.count();
    }

    private boolean mayGo(List<Grant> log, long at, int cost) {
        return switch (limit.algorithm()) {
            case FIXED_WINDOW -> since(log, at - at % limit.period()) + cost <= limit.count();
            case SLIDING_WINDOW -> since(log, at - limit.period() + 1) + cost <= limit.count();
            case LEAKY_BUCKET ->
                log.stream().allMatch(grant -> grant.at + grant.cost * limit.interval() <= at)
                        && (limit.burst() == 0
                                || at - now + cost * limit.interval() <= limit.burst() * limit.interval());
            default -> tokens(log, at) >= cost * limit.interval();
        };
    }

    private static long since(List<Grant> log, long from) {
        return log.stream()
                .filter(grant -> grant.at >= from)
                .mapToLong(Grant::cost)
                .sum();
    }

    /** Tokens are measured in the milliseconds that they take to refill. A waiting call leaves a debt. */
    private long tokens(List<Grant> log, long at) {
        long full = capacity() * limit.interval();
        long level = full;
        long time = 0;
        for (Grant grant : log) {
            level = Math.min(full, level + grant.asked - time) - grant.cost * limit.interval();
            time = grant.asked;
        }
        return Math.min(full, level + at - time);
    }
}
