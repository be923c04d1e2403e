package dev.resilience.internal.failures;

import dev.resilience.annotation.BusinessError;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Outcome;
import dev.resilience.internal.security.SecurityUsers;
import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.support.TypeMatcher;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotationUtils;

/** Distinguishes failures from business errors and from client disconnects. */
public final class ExceptionClassifier {
    /** Spring Cloud's breakers wrap every exception in this one if they have no fallback. */
    static final String NO_FALLBACK = "org.springframework.cloud.client.circuitbreaker.NoFallbackAvailableException";

    private static final TypeMatcher INVALID_REQUEST = new TypeMatcher(
            "jakarta.validation.ConstraintViolationException",
            "org.springframework.validation.BindException",
            "org.springframework.validation.method.MethodValidationException",
            "org.apache.coyote.BadRequestException");

    private final List<Class<? extends Throwable>> businessErrors;
    private final @Nullable ExceptionHandlers handlers;
    private final Map<Class<?>, Boolean> businessTypes = new ConcurrentHashMap<>();

    public ExceptionClassifier(List<Class<? extends Throwable>> businessErrors, ConfigurableListableBeanFactory beans) {
        this.businessErrors = businessErrors;
        this.handlers = Libraries.HAS_WEB ? new ExceptionHandlers(beans) : null;
        Set<String> answers = handlers == null ? Set.of() : handlers.applicationAnswers();
        if (!answers.isEmpty()) {
            LogFactory.getLog(ExceptionClassifier.class)
                    .info("Circuit breakers do not count " + String.join(", ", answers)
                            + ", unless one has a cause or follows a failed remote call: each has an @ExceptionHandler"
                            + " that states no error status. To count one, name it in failOn. To skip retries and"
                            + " fallbacks for it too, mark it @BusinessError.");
        }
    }

    public boolean deniesAccess(Throwable error) {
        return GrpcErrors.deniesAccess(error)
                || (Libraries.HAS_SECURITY && SecurityUsers.isDenial(error))
                || (Libraries.HAS_WEB && HttpErrors.deniesAccess(error));
    }

    public boolean isApplicationAnswer(Throwable error) {
        return handlers != null && handlers.isApplicationAnswer(error);
    }

    public Outcome classify(Throwable error) {
        Throwable cause = error.getCause();
        if (cause != null && error.getClass().getName().equals(NO_FALLBACK)) {
            return cause instanceof RefusedException ? Outcome.REFUSED : classify(cause);
        }
        if (Libraries.HAS_WEB && HttpErrors.wasShed(error)) {
            return Outcome.REFUSED;
        }
        if (businessTypes.computeIfAbsent(error.getClass(), this::isMarked)) {
            return Outcome.BUSINESS;
        }
        if (ClientDisconnects.isDisconnect(error) || GrpcErrors.isCancel(error)) {
            return Outcome.CANCELLED;
        }
        return isBadRequest(error) ? Outcome.BUSINESS : Outcome.FAILURE;
    }

    private boolean isMarked(Class<?> type) {
        return AnnotationUtils.findAnnotation(type, BusinessError.class) != null
                || businessErrors.stream().anyMatch(listed -> listed.isAssignableFrom(type));
    }

    private boolean isBadRequest(Throwable error) {
        Throwable reported = DataErrors.unwrap(error);
        return INVALID_REQUEST.matchesInstance(reported)
                || DataErrors.isBadRequest(reported)
                || GrpcErrors.isBadRequest(error)
                || (Libraries.HAS_SECURITY && SecurityUsers.isDenial(error))
                || (Libraries.HAS_WEB && HttpErrors.isBusinessError(error))
                || (handlers != null && handlers.statesClientError(error));
    }
}
