package dev.resilience.core.internal.retry;

import dev.resilience.core.spi.settings.Percent;

/**
 * Limits retries to a share of recent calls. Calls earn credit, which decays exponentially over about ten seconds. A
 * reserve of ten retries, refilled at one per second, serves traffic that is too low to earn any credit.
 */
final class RetryBudget {
    private static final double DECAY_SECONDS = 10;
    private static final double MAX_RESERVE = 10;

    private double credit;
    private double reserve = MAX_RESERVE;
    private long seenCalls;
    private long seenAt;

    RetryBudget(long now) {
        seenAt = now;
    }

    /**
     * Takes one retry from the budget, if there is one. Calls are credited only here, as if they were spread evenly
     * since the last retry, so that a successful call costs no more than a count.
     */
    synchronized boolean trySpend(long calls, Percent share, long now) {
        double seconds = Math.max(0, now - seenAt) / 1e9;
        double age = seconds / DECAY_SECONDS;
        double earned = Math.max(0, calls - seenCalls) * share.value() / 100;
        credit = credit * Math.exp(-age) + (age == 0 ? earned : earned * -Math.expm1(-age) / age);
        reserve = Math.min(MAX_RESERVE, reserve + seconds);
        seenCalls = Math.max(seenCalls, calls);
        seenAt = now;
        if (credit >= 1) {
            credit--;
        } else if (reserve >= 1) {
            reserve--;
        } else {
            return false;
        }
        return true;
    }
}
