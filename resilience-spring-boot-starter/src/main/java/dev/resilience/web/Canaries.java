package dev.resilience.web;

import java.util.Map;

/** Tells code which variant a request belongs to. An unknown name throws {@link IllegalArgumentException}. */
public interface Canaries {
    /** Whether the request that this thread serves is in the canary. Outside a request, none is. */
    boolean includes(String canary);

    /** The same for reactive code, which passes {@code exchange.getAttributes()}. */
    boolean includes(String canary, Map<String, Object> attributes);
}
