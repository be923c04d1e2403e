package dev.resilience.internal.methods;

import dev.resilience.internal.kotlin.Signatures;
import dev.resilience.internal.support.TypeMatcher;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;

/** Finds the parts of a method's signature that prevent stale values from working. */
final class StaleChecks {
    /** Types that can be read only once, or that complete later. */
    private static final TypeMatcher SINGLE_USE = new TypeMatcher(
            "java.util.stream.BaseStream",
            "java.util.Iterator",
            "java.util.Enumeration",
            "java.io.InputStream",
            "java.io.Reader",
            "java.util.concurrent.Future",
            "java.util.concurrent.CompletionStage",
            "java.util.concurrent.Flow$Publisher",
            "kotlinx.coroutines.flow.Flow",
            "org.reactivestreams.Publisher",
            "org.springframework.core.io.InputStreamResource",
            "org.springframework.core.io.buffer.DataBuffer",
            "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody",
            "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter");

    /** Parameter types into which a method writes part of its result. */
    private static final TypeMatcher OUTPUT_PARAMETERS = new TypeMatcher(
            "java.io.OutputStream",
            "java.io.Writer",
            "org.springframework.ui.Model",
            "org.springframework.ui.ModelMap",
            "org.springframework.web.servlet.ModelAndView");

    /** Types whose instances differ in each request, although the type is abstract or has an equals. */
    private static final TypeMatcher PER_REQUEST = new TypeMatcher(
            "jakarta.servlet.ServletRequest",
            "jakarta.servlet.ServletResponse",
            "jakarta.servlet.http.HttpSession",
            "jakarta.servlet.http.Part",
            "org.springframework.http.HttpMessage",
            "org.springframework.http.codec.multipart.Part",
            "org.springframework.validation.Errors",
            "org.springframework.web.bind.support.SessionStatus",
            "org.springframework.web.context.request.RequestAttributes",
            "org.springframework.web.multipart.MultipartFile",
            "org.springframework.web.server.ServerWebExchange",
            "org.springframework.web.server.WebSession",
            "org.springframework.web.util.UriBuilder",
            "org.springframework.web.reactive.function.server.ServerRequest",
            "org.springframework.web.servlet.function.ServerRequest",
            "java.util.function.Consumer",
            "java.util.function.BiConsumer");

    private static final TypeMatcher HTTP_ENTITY = new TypeMatcher("org.springframework.http.HttpEntity");

    private StaleChecks() {}

    static List<String> ofResult(GuardedMethod method) {
        if (method.shape == ReturnShape.OPAQUE) {
            return List.of(ReturnShape.adviceOn(method.method));
        }
        ResolvableType kept = method.resultType();
        if (method.shape.isStream() || find(kept, SINGLE_USE::matches).isPresent()) {
            return List.of(
                    "a stream can be read only once, so it cannot be kept as a stale value. Return a List or a Mono of one, or remove stale.");
        }
        if (Signatures.isVoid(kept.toClass())) {
            return List.of(
                    "it returns nothing, so there is no stale value to keep. Remove stale; fallback = Degradable.EMPTY skips the call.");
        }
        return List.of();
    }

    /**
     * Checks the actual result, because a declared type such as {@code Resource} or {@code Object} can hide a
     * single-use type.
     */
    static void requireReusable(Object result) {
        if (SINGLE_USE.matchesInstance(result)) {
            throw new IllegalArgumentException("Its " + result.getClass().getName() + " can be read only once.");
        }
    }

    /** With {@code asKey}, the arguments identify the value. */
    static List<String> ofParameters(GuardedMethod method, boolean asKey) {
        List<String> mistakes = new ArrayList<>();
        for (int i = 0; i < method.parameterCount; i++) {
            ResolvableType parameter = method.parameterType(i);
            if (OUTPUT_PARAMETERS.matches(parameter.toClass()) || isModelMap(method, i)) {
                mistakes.add("it puts part of its result in the "
                        + parameter.toClass().getSimpleName()
                        + " that it is given, which a stale value would leave empty. Move stale to the method of"
                        + " another bean that loads the data.");
            } else if (asKey) {
                find(parameter, type -> !canMatch(type))
                        .map(StaleChecks::neverMatches)
                        .ifPresent(mistakes::add);
            }
        }
        return mistakes;
    }

    /** Whether two calls can give equal values of this type, as far as the type alone tells. */
    static boolean canMatch(Class<?> type) {
        Method equals = ClassUtils.getMethodIfAvailable(type, "equals", Object.class);
        return !isNewInEachCall(type)
                && (type == Object.class
                        || type == Class.class
                        || Modifier.isAbstract(type.getModifiers())
                        || equals == null
                        || equals.getDeclaringClass() != Object.class);
    }

    private static String neverMatches(Class<?> type) {
        return "stale values are found by the arguments, but "
                + (isNewInEachCall(type)
                        ? "each call has a new " + type.getSimpleName() + ", so none would ever match. Pass the method"
                                + " only what decides its result, or name all of that in staleKey, such as \"#id\"."
                        : type.getSimpleName() + " has no equals, so none would ever match. Give it one, or set"
                                + " staleKey, such as \"#p0.id\".");
    }

    private static boolean isNewInEachCall(Class<?> type) {
        return PER_REQUEST.matches(type) || SINGLE_USE.matches(type);
    }

    /** Spring passes the model to a handler's parameter of type Map that has no annotation. */
    private static boolean isModelMap(GuardedMethod method, int index) {
        return method.parameterType(index).toClass() == Map.class
                && MergedAnnotations.from(method.method, SearchStrategy.TYPE_HIERARCHY)
                        .isPresent(Controllers.REQUEST_MAPPING)
                && !new AnnotatedMethod(method.method).getMethodParameters()[index].hasParameterAnnotations();
    }

    /** Searches a type and what it is known to hold: an array's elements, a container's, and a record's components. */
    private static Optional<Class<?>> find(ResolvableType type, Predicate<Class<?>> wanted) {
        return find(type, wanted, new HashSet<>());
    }

    private static Optional<Class<?>> find(ResolvableType type, Predicate<Class<?>> wanted, Set<String> seen) {
        if (!seen.add(type.toString())) {
            return Optional.empty();
        }
        if (wanted.test(type.toClass())) {
            return Optional.of(type.toClass());
        }
        return contents(type)
                .flatMap(content -> find(content, wanted, seen).stream())
                .findFirst();
    }

    private static Stream<ResolvableType> contents(ResolvableType type) {
        Class<?> raw = type.toClass();
        if (type.isArray()) {
            return Stream.of(type.getComponentType());
        }
        if (raw.isRecord()) {
            return Stream.of(raw.getRecordComponents())
                    .map(component -> ResolvableType.forType(component.getGenericType()));
        }
        boolean holdsItsArguments = raw == Optional.class
                || Iterable.class.isAssignableFrom(raw)
                || Map.class.isAssignableFrom(raw)
                || HTTP_ENTITY.matches(raw);
        return holdsItsArguments ? Stream.of(type.getGenerics()) : Stream.empty();
    }
}
