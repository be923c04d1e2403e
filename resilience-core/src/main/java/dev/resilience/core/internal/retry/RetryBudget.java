package dev.resilience.core.internal.retry;

import dev.resilience.core.spi.settings.Percent;

/**
 * Keeps retries to a share of recent calls. Calls earn credit, which fades over about ten seconds. A floor of ten
 * retries, refilled at one a second, serves traffic that is too thin to earn any.
 */
final class RetryBudget {
    private static final double MEMORY_SECONDS = 10;
    private static final double FLOOR = 10;

    private double credit;
    private double floor = FLOOR;
    private long seenCalls;
    private long seenAt;

    RetryBudget(long now) {
        seenAt = now;
    }

    /** Calls are only counted; they are credited here, as if spread evenly since the last retry. */
    synchronized boolean spend(long calls, Percent share, long now) {
        double seconds = Math.max(0, now - seenAt) / 1e9;
        double age = seconds / MEMORY_SECONDS;
        double earned = Math.max(0, calls - seenCalls) * share.value() / 100;
        credit = credit * Math.exp(-age) + (age == 0 ? earned : earned * -Math.expm1(-age) / age);
        floor = Math.min(FLOOR, floor + seconds);
        seenCalls = Math.max(seenCalls, calls);
        seenAt = now;
        if (credit >= 1) {
            credit--;
        } else if (floor >= 1) {
            floor--;
        } else {
            return false;
        }
        return true;
    }
}
