package dev.resilience.internal.kotlin;

import java.util.Objects;
import java.util.concurrent.TimeoutException;
import kotlin.Result;
import kotlin.Unit;
import org.jspecify.annotations.Nullable;

/** Tells the guards how a Kotlin function ended. It needs only Kotlin's standard library. */
public final class KotlinResults {
    private static final ValueClass RESULT = Objects.requireNonNull(ValueClass.of(Result.class, false));

    private KotlinResults() {}

    public static Object unit() {
        return Unit.INSTANCE;
    }

    /** The exception of a failed {@code Result}, boxed or not. Null for any other value. */
    public static @Nullable Throwable exceptionIn(Object result) {
        Object content = result instanceof Result<?> ? RESULT.unbox(result) : result;
        return content instanceof Result.Failure failure ? forGuards(failure.exception) : null;
    }

    /**
     * A {@code withTimeout} inside the guarded code throws a kind of {@code CancellationException}, although nobody
     * cancelled the call. So the guards see a {@code TimeoutException} with it as the cause.
     */
    static Throwable forGuards(Throwable error) {
        return error.getClass().getName().equals("kotlinx.coroutines.TimeoutCancellationException")
                ? new InnerTimeoutException(error)
                : error;
    }

    /** Undoes {@link #forGuards}. */
    static Throwable forCaller(Throwable error) {
        return error instanceof InnerTimeoutException ? Objects.requireNonNull(error.getCause()) : error;
    }

    private static final class InnerTimeoutException extends TimeoutException {
        InnerTimeoutException(Throwable cause) {
            super(cause.getMessage());
            initCause(cause);
        }
    }
}
