package dev.resilience.internal.failures;

import dev.resilience.core.DeadlineExceededException;
import dev.resilience.core.OutcomeUnknownException;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Causes;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedRuntimeException;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.MediaType;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.method.annotation.ExceptionHandlerMappingInfo;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;

/** Finds a refusal, a timeout or an unknown outcome in an exception, and tells whether the application answers it. */
public final class Refusals {
    private Refusals() {}

    /** The starter's exception in this chain of causes, or null. An unknown outcome wins, since it forbids a retry. */
    public static @Nullable Throwable find(@Nullable Throwable error) {
        Throwable outermost = null;
        for (Throwable each : Causes.chain(error)) {
            if (each instanceof OutcomeUnknownException) {
                return each;
            }
            if (outermost == null && (each instanceof RefusedException || each instanceof DeadlineExceededException)) {
                outermost = each;
            }
        }
        return outermost;
    }

    /** Whether the starter's exception is wrapped in one that states a status, such as a ResponseStatusException. */
    public static boolean hasStatedStatus(Throwable error) {
        List<Throwable> chain = Causes.chain(error);
        for (Throwable wrapper : chain.subList(0, Math.max(0, chain.indexOf(find(error))))) {
            if (wrapper instanceof ErrorResponse
                    || AnnotatedElementUtils.hasAnnotation(wrapper.getClass(), ResponseStatus.class)) {
                return true;
            }
        }
        return false;
    }

    /**
     * The handler that names the starter's exception, or an exception that the application has wrapped it in. Unlike
     * Spring, it skips a catch-all handler, and a handler for a framework's wrapper or for a timeout's cause.
     */
    public static @Nullable ExceptionHandlerMappingInfo dedicatedHandler(
            ExceptionHandlerMethodResolver handlers, Throwable error, MediaType accepted) {
        List<Throwable> chain = Causes.chain(error);
        for (Throwable each : chain.subList(0, chain.indexOf(find(error)) + 1)) {
            ExceptionHandlerMappingInfo nearest = isFrameworkWrapper(each)
                    ? null
                    : handlers.resolveExceptionMappingByExceptionType(each.getClass(), accepted);
            if (nearest != null
                    && nearest.getExceptionTypes().stream()
                            .anyMatch(type -> type.isInstance(each) && !Causes.isCatchAll(type))) {
                return nearest;
            }
        }
        return null;
    }

    private static boolean isFrameworkWrapper(Throwable error) {
        return (error instanceof NestedRuntimeException
                        && error.getClass().getName().startsWith("org.springframework."))
                || error instanceof CompletionException
                || error instanceof ExecutionException
                || error instanceof UndeclaredThrowableException
                || DataErrors.isWrapper(error);
    }
}
