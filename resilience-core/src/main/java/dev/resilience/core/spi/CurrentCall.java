package dev.resilience.core.spi;

import org.jspecify.annotations.Nullable;

/** The guarded call and the request of the current thread. Code that sets one must restore the previous value. */
public final class CurrentCall {
    private static final ThreadLocal<@Nullable Call> CALL = new ThreadLocal<>();
    private static final ThreadLocal<@Nullable Request> REQUEST = new ThreadLocal<>();

    private CurrentCall() {}

    /** The innermost call on this thread, or null. */
    public static @Nullable Call get() {
        return CALL.get();
    }

    /** Sets this thread's call, or clears it with null. */
    public static void set(@Nullable Call call) {
        CALL.set(call);
    }

    /** The active deadline of this thread's call, or null. */
    public static @Nullable DeadlineScope deadline() {
        Call call = CALL.get();
        return call == null ? null : call.deadline();
    }

    /** The request that was set on this thread, or null. Inside a call, use {@link Call#request}. */
    public static @Nullable Request request() {
        return REQUEST.get();
    }

    /** Sets this thread's request, or clears it with null. */
    public static void setRequest(@Nullable Request request) {
        REQUEST.set(request);
    }
}
