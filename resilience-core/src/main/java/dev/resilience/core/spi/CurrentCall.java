package dev.resilience.core.spi;

import org.jspecify.annotations.Nullable;

/** The guarded call and the request that a thread is in. Whoever sets one puts back what was there. */
public final class CurrentCall {
    private static final ThreadLocal<@Nullable Call> CALL = new ThreadLocal<>();
    private static final ThreadLocal<@Nullable Request> REQUEST = new ThreadLocal<>();

    private CurrentCall() {}

    public static @Nullable Call get() {
        return CALL.get();
    }

    public static void set(@Nullable Call call) {
        CALL.set(call);
    }

    public static @Nullable DeadlineScope deadline() {
        Call call = CALL.get();
        return call == null ? null : call.deadline();
    }

    public static @Nullable Request request() {
        return REQUEST.get();
    }

    public static void setRequest(@Nullable Request request) {
        REQUEST.set(request);
    }
}
