package dev.resilience.host;

import dev.resilience.annotation.BusinessError;
import dev.resilience.context.Contexts;
import dev.resilience.core.internal.Host;
import dev.resilience.core.internal.Outcome;
import dev.resilience.security.Users;
import dev.resilience.transaction.Transactions;
import dev.resilience.web.HttpErrors;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;

/** Answers the core's questions from whichever of Spring's libraries the application has. */
public final class SpringHost implements Host {
    public static final boolean HAS_SECURITY = isPresent("org.springframework.security.core.Authentication");
    public static final boolean HAS_TRANSACTIONS = isPresent("org.springframework.transaction.TransactionManager");
    private static final boolean HAS_WEB = isPresent("org.springframework.web.ErrorResponse");

    private static final Set<String> VALIDATION = Set.of(
            "jakarta.validation.ConstraintViolationException",
            "org.springframework.validation.BindException",
            "org.springframework.validation.method.MethodValidationException");

    private final List<Class<? extends Throwable>> businessErrors;
    private final Map<Class<?>, Boolean> businessTypes = new ConcurrentHashMap<>();

    private final boolean hasResolver;
    private final boolean hasTenantSetting;

    public SpringHost(List<Class<? extends Throwable>> businessErrors, boolean hasResolver, boolean hasTenantSetting) {
        this.hasResolver = hasResolver;
        this.hasTenantSetting = hasTenantSetting;
        this.businessErrors = businessErrors;
    }

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, SpringHost.class.getClassLoader());
    }

    @Override
    public boolean knowsUsers() {
        return HAS_SECURITY || hasResolver;
    }

    @Override
    public boolean knowsTenants() {
        return hasTenantSetting || hasResolver;
    }

    @Override
    public @Nullable String user() {
        return HAS_SECURITY ? Users.current() : null;
    }

    @Override
    public Outcome classify(Throwable error) {
        if (HAS_WEB && HttpErrors.wasShed(error)) {
            return Outcome.REFUSED;
        }
        boolean business = businessTypes.computeIfAbsent(error.getClass(), this::isBusinessType)
                || (HAS_SECURITY && Users.isDenial(error))
                || (HAS_WEB && HttpErrors.isBusinessError(error));
        return business ? Outcome.BUSINESS : Outcome.FAILURE;
    }

    private boolean isBusinessType(Class<?> type) {
        return AnnotationUtils.findAnnotation(type, BusinessError.class) != null
                || businessErrors.stream().anyMatch(listed -> listed.isAssignableFrom(type))
                || Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                        .anyMatch(each -> VALIDATION.contains(each.getName()));
    }

    @Override
    public long retryAfterNanos(Throwable error) {
        return HAS_WEB ? HttpErrors.retryAfterNanos(error) : 0;
    }

    @Override
    public UnaryOperator<Runnable> captureContext() {
        return Contexts.capture();
    }

    @Override
    public boolean inTransaction() {
        return HAS_TRANSACTIONS && Transactions.isActive();
    }

    @Override
    public boolean transactionDoomed() {
        return HAS_TRANSACTIONS && Transactions.isRollbackOnly();
    }
}
