package dev.resilience.internal.redis;

/** Why a command failed, the key that showed it, and when. */
record CommandFailure(String key, String cause, long at) {
    CommandFailure(String key, String cause) {
        this(key, cause, System.nanoTime());
    }
}
