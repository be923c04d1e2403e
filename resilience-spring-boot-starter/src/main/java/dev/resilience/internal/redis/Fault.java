package dev.resilience.internal.redis;

/** Why a command failed, the key that showed it, and when. */
record Fault(String key, String cause, long at) {
    Fault(String key, String cause) {
        this(key, cause, System.nanoTime());
    }
}
