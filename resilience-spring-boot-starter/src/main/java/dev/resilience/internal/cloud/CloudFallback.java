package dev.resilience.internal.cloud;

import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.Work;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.circuitbreaker.NoFallbackAvailableException;

/**
 * The fallback of one call. The engine serves it for failures and refusals, so that those count as degraded. Spring
 * Cloud's contract also gives it every other exception, such as a 404, and the breakers do that after the call.
 */
final class CloudFallback<T> {
    private final @Nullable Function<Throwable, T> function;
    private volatile boolean served;

    CloudFallback(@Nullable Function<Throwable, T> function) {
        this.function = function;
    }

    /** Null if the caller gave no fallback. */
    @Nullable
    Work asWork() {
        return function == null ? null : failed -> serve(Objects.requireNonNull(failed.cause()));
    }

    /** A substitute must not hide that a write may have taken effect. */
    boolean isDue(Throwable error) {
        return !served && !(error instanceof Error) && Causes.find(error, OutcomeUnknownException.class) == null;
    }

    T serve(Throwable error) {
        served = true;
        if (function == null) {
            throw new NoFallbackAvailableException("No fallback available.", error);
        }
        try {
            return function.apply(error);
        } catch (NoClassDefFoundError missing) {
            // The gateway for Spring MVC tests for an exception of Resilience4j's, even if that library is absent.
            if (String.valueOf(missing.getMessage()).endsWith("/CallNotPermittedException")) {
                throw unchecked(error);
            }
            throw missing;
        }
    }

    static RuntimeException unchecked(Throwable error) {
        if (error instanceof Error fatal) {
            throw fatal;
        }
        return error instanceof RuntimeException unchecked ? unchecked : new UndeclaredThrowableException(error);
    }
}
