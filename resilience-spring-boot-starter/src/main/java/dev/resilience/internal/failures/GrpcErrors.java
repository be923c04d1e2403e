package dev.resilience.internal.failures;

import dev.resilience.internal.support.TypeMatcher;
import java.util.Objects;
import java.util.Set;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Classifies a gRPC exception by its status code, in the same way as the matching HTTP status. */
final class GrpcErrors {
    private static final TypeMatcher WITH_STATUS =
            new TypeMatcher("io.grpc.StatusRuntimeException", "io.grpc.StatusException");

    private static final Set<String> BAD_REQUEST =
            Set.of("INVALID_ARGUMENT", "NOT_FOUND", "ALREADY_EXISTS", "FAILED_PRECONDITION", "OUT_OF_RANGE");

    private static final Set<String> DENIED = Set.of("UNAUTHENTICATED", "PERMISSION_DENIED");

    private GrpcErrors() {}

    static boolean isBadRequest(Throwable error) {
        return BAD_REQUEST.contains(code(error));
    }

    static boolean deniesAccess(Throwable error) {
        return DENIED.contains(code(error));
    }

    /** gRPC propagates a client's cancellation to the calls that the server makes for it. */
    static boolean isCancel(Throwable error) {
        return code(error).equals("CANCELLED");
    }

    private static String code(Throwable error) {
        return WITH_STATUS.matchesInstance(error)
                ? get(get(error, "getStatus"), "getCode").toString()
                : "";
    }

    private static Object get(Object owner, String getter) {
        return Objects.requireNonNull(
                ReflectionUtils.invokeMethod(ClassUtils.getMethod(owner.getClass(), getter), owner));
    }
}
