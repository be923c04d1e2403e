package dev.resilience.internal.methods;

import dev.resilience.core.RateLimitedException;

final class Limits {
    private Limits() {}

    /** How many calls pass before a rate limit refuses one, up to 100. */
    static int admitted(Runnable call) {
        int admitted = 0;
        try {
            for (; admitted < 100; admitted++) {
                call.run();
            }
        } catch (RateLimitedException refused) {
            return admitted;
        }
        return admitted;
    }
}
