package dev.resilience.internal.cloud;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.Kind;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.Decision;
import dev.resilience.core.spi.Permit;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.Work;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.circuitbreaker.NoFallbackAvailableException;

/**
 * The fallback of one call. The engine serves it for failures and refusals, so that those count as degraded. Spring
 * Cloud's contract also gives it every other exception, such as a 404, and the breaker factories serve those after the
 * call.
 */
final class CloudFallback<T> {
    private static final String MVC_GATEWAY = "org.springframework.cloud.gateway.server.mvc.";

    /** The result of a call that has left its exception or failed result to a fallback further out. */
    record Unserved(Throwable cause) {}

    private static final Permit DEFER = call -> call.cause() == null
            ? Decision.DONE
            : new Decision.Instead(failed -> new Unserved(Objects.requireNonNull(failed.cause())));

    /** It ends such a call as a fallback would, so that a message listener does not wait for a refusal to pass. */
    static final Policy.Placed DEFERRAL = new Policy.Placed(
            Kind.FEATURE,
            -2,
            call -> call.target() instanceof CloudFallback<?> own && own.deferred ? DEFER : Decision.PASS);

    private final @Nullable Function<Throwable, T> function;
    private final boolean deferred;
    private volatile boolean served;

    CloudFallback(@Nullable Function<Throwable, T> function) {
        this(function, false);
    }

    private CloudFallback(@Nullable Function<Throwable, T> function, boolean deferred) {
        this.function = function;
        this.deferred = deferred;
    }

    /** For a call whose fallback is {@linkplain DeferredFallback served further out}. */
    static <T> CloudFallback<T> deferred() {
        return new CloudFallback<>(null, true);
    }

    /** Null if the caller gave no fallback. */
    @Nullable
    Work asWork() {
        return function == null ? null : failed -> serve(Objects.requireNonNull(failed.cause()));
    }

    boolean shouldServe(Throwable error) {
        return !served && allowsFallback(error);
    }

    /** A substitute must not hide that a write may have taken effect. */
    static boolean allowsFallback(Throwable error) {
        return !(error instanceof Error) && Causes.find(error, OutcomeUnknownException.class) == null;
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
        } catch (RuntimeException thrown) {
            // With no fallback, that gateway answers 500 to every exception that it does not know, such as a refusal.
            boolean restated = function.getClass().getName().startsWith(MVC_GATEWAY)
                    && error.equals(thrown.getCause())
                    && (error instanceof RefusedException || error instanceof DeadlineExceededException);
            throw restated ? unchecked(error) : thrown;
        }
    }

    static RuntimeException unchecked(Throwable error) {
        if (error instanceof Error fatal) {
            throw fatal;
        }
        return error instanceof RuntimeException unchecked ? unchecked : new UndeclaredThrowableException(error);
    }
}
