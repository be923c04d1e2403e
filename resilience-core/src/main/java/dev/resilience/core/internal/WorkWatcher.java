package dev.resilience.core.internal;

/**
 * A driver that can learn when an attempt's work really ends after its caller has left. That has a price, such as a
 * future that is not cancelled, so it does so only for a permit that counts running work.
 */
public interface WorkWatcher {
    void watchNextAttempt();

    /** Makes {@link Call#whenWorkEnds} wait for the work of the attempt that is about to start. */
    static void watch(Call call) {
        if (call.driver instanceof WorkWatcher watcher) {
            watcher.watchNextAttempt();
        }
    }
}
