package dev.resilience.internal.support;

import org.springframework.util.ClassUtils;

/** Which of Spring's optional libraries the application has. A class that needs one is loaded only after this check. */
public final class Libraries {
    public static final String SECURITY_TYPE = "org.springframework.security.core.Authentication";
    public static final boolean HAS_SECURITY = isPresent(SECURITY_TYPE);
    public static final boolean HAS_TRANSACTIONS = isPresent("org.springframework.transaction.TransactionManager");
    public static final boolean HAS_REACTOR = isPresent("reactor.core.scheduler.Schedulers");
    public static final boolean HAS_WEB = isPresent("org.springframework.web.ErrorResponse");
    public static final boolean HAS_KOTLIN = isPresent("kotlin.Result");
    public static final boolean HAS_COROUTINES =
            isPresent("kotlinx.coroutines.reactor.MonoKt") && isPresent("kotlin.reflect.full.KClasses");

    private Libraries() {}

    /** Whether the starter's own classes can see this type. */
    public static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, Libraries.class.getClassLoader());
    }
}
