package dev.resilience.internal.redis;

/** The key of a command that failed, the cause, and the time by {@link System#nanoTime}. */
record CommandFailure(String key, String cause, long at) {
    CommandFailure(String key, String cause) {
        this(key, cause, System.nanoTime());
    }
}
