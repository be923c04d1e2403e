package dev.resilience.host;

import dev.resilience.annotation.BusinessError;
import dev.resilience.core.internal.Outcome;
import dev.resilience.security.Users;
import dev.resilience.web.HttpErrors;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotationUtils;

/** Tells failures from business errors. */
public final class Failures {
    private static final Set<String> VALIDATION = Set.of(
            "jakarta.validation.ConstraintViolationException",
            "org.springframework.validation.BindException",
            "org.springframework.validation.method.MethodValidationException");

    private final List<Class<? extends Throwable>> businessErrors;
    private final Map<Class<?>, Boolean> businessTypes = new ConcurrentHashMap<>();

    public Failures(List<Class<? extends Throwable>> businessErrors, ConfigurableListableBeanFactory beans) {
        this.businessErrors = businessErrors;
    }

    boolean deniesAccess(Throwable error) {
        return SpringHost.HAS_WEB && HttpErrors.deniesAccess(error);
    }

    Outcome classify(Throwable error) {
        if (SpringHost.HAS_WEB && HttpErrors.wasShed(error)) {
            return Outcome.REFUSED;
        }
        boolean business = businessTypes.computeIfAbsent(error.getClass(), this::isBusinessType)
                || (SpringHost.HAS_SECURITY && Users.isDenial(error))
                || (SpringHost.HAS_WEB && HttpErrors.isBusinessError(error));
        return business ? Outcome.BUSINESS : Outcome.FAILURE;
    }

    private boolean isBusinessType(Class<?> type) {
        return AnnotationUtils.findAnnotation(type, BusinessError.class) != null
                || businessErrors.stream().anyMatch(listed -> listed.isAssignableFrom(type))
                || Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                        .anyMatch(each -> VALIDATION.contains(each.getName()));
    }
}
