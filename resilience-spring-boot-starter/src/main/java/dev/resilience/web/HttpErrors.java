package dev.resilience.web;

import java.lang.reflect.Method;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpStatusCode;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ResponseStatus;

/** Judges an exception by the HTTP status that it carries. */
public final class HttpErrors {
    /** From a dependency, these say that we are misconfigured or it is struggling, not that our caller erred. */
    private static final Set<Integer> OUR_TROUBLE = Set.of(401, 403, 408, 429);

    /** The clients share no exception type: Spring's have getStatusCode(), and Feign's has status(). */
    private static final ClassValue<Optional<Method>> STATUS = new ClassValue<>() {
        @Override
        protected Optional<Method> computeValue(Class<?> type) {
            return Stream.of("getStatusCode", "statusCode", "status")
                    .flatMap(name -> Stream.ofNullable(ClassUtils.getMethodIfAvailable(type, name, new Class<?>[0])))
                    .filter(method -> method.getReturnType() == int.class
                            || HttpStatusCode.class.isAssignableFrom(method.getReturnType()))
                    .filter(Method::trySetAccessible)
                    .findFirst();
        }
    };

    private HttpErrors() {}

    public static boolean isBusinessError(Throwable error) {
        if (error instanceof ErrorResponse own) {
            return own.getStatusCode().is4xxClientError();
        }
        ResponseStatus declared = AnnotatedElementUtils.findMergedAnnotation(error.getClass(), ResponseStatus.class);
        if (declared != null) {
            return declared.code().is4xxClientError();
        }
        Object carried = STATUS.get(error.getClass())
                .map(method -> ReflectionUtils.invokeMethod(method, error))
                .orElse(0);
        int status = carried instanceof HttpStatusCode code ? code.value() : (Integer) carried;
        return status / 100 == 4 && !OUR_TROUBLE.contains(status);
    }
}
