package dev.resilience.internal.methods;

import dev.resilience.internal.kotlin.Signatures;
import dev.resilience.internal.support.Libraries;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;

/** How a method delivers its result, which decides its driver. */
enum ReturnShape {
    BLOCKING,
    FUTURE,
    MONO,
    FLUX,
    SUSPEND,
    FLOW,
    /** A suspending function that returns a flow. */
    SUSPEND_FLOW,
    /** The work continues after the method returns, in a way that we cannot observe. Only its start can be guarded. */
    OPAQUE;

    private static final String KOTLIN_ADVICE =
            "guards can follow a suspend function or a Flow only with the dependencies"
                    + " org.jetbrains.kotlinx:kotlinx-coroutines-reactor and org.jetbrains.kotlin:kotlin-reflect. Add them.";

    private static final String OPAQUE_ADVICE =
            "its work ends after it returns, where no guard can see the time or the failure."
                    + " Return a plain value, CompletableFuture, Mono or Flux, or keep only @RateLimited and a @Degradable with no fallback or stale.";

    private static final Pattern DEFERRED = Pattern.compile(
            "java\\.util\\.concurrent\\.(Future|CompletionStage|Callable|Flow\\$Publisher)"
                    + "|org\\.reactivestreams\\.Publisher|io\\.reactivex\\..*|io\\.smallrye\\.mutiny\\..*|kotlinx\\.coroutines\\..*"
                    + "|org\\.springframework\\.web\\..*\\.(DeferredResult|WebAsyncTask|ResponseBodyEmitter|StreamingResponseBody)");

    /** Whether the Reactor driver runs it. */
    boolean isPublisher() {
        return this == MONO || this == FLUX || isCoroutine();
    }

    boolean isCoroutine() {
        return this == SUSPEND || this == FLOW || this == SUSPEND_FLOW;
    }

    boolean isStream() {
        return this == FLUX || this == FLOW || this == SUSPEND_FLOW;
    }

    /** Whether the method is {@link #OPAQUE} only because a library is missing. */
    static boolean lacksLibrary(Method method) {
        return !Libraries.HAS_COROUTINES
                && (Signatures.isSuspending(method)
                        || method.getReturnType().getName().equals(Signatures.FLOW));
    }

    /** Why an {@link #OPAQUE} method cannot have a guard that needs its result, and what to do. */
    static String adviceOn(Method opaque) {
        return lacksLibrary(opaque) ? KOTLIN_ADVICE : OPAQUE_ADVICE;
    }

    static ReturnShape of(Method method, Class<?> returned) {
        if (lacksLibrary(method)) {
            return OPAQUE;
        }
        boolean flow = returned.getName().equals(Signatures.FLOW);
        if (Signatures.isSuspending(method)) { // Spring 6 does not treat a Java method with a continuation as one.
            return !KotlinDetector.isSuspendingFunction(method) ? OPAQUE : flow ? SUSPEND_FLOW : SUSPEND;
        }
        return switch (returned.getName()) {
            case "java.util.concurrent.CompletableFuture", "java.util.concurrent.CompletionStage" -> FUTURE;
            case "reactor.core.publisher.Mono" -> MONO;
            case "reactor.core.publisher.Flux", "org.reactivestreams.Publisher" -> FLUX;
            case Signatures.FLOW -> FLOW;
            default -> isDeferred(returned) ? OPAQUE : BLOCKING;
        };
    }

    /** The type of deferred work that a result carries, as {@code ResponseEntity<StreamingResponseBody>} does. */
    static Optional<Class<?>> deferredWorkIn(ResolvableType result) {
        return typeArguments(result, new HashSet<>())
                .filter(ReturnShape::isDeferred)
                .findFirst();
    }

    /** Each name is followed once, which ends the search in a type such as {@code T extends Comparable<T>}. */
    private static Stream<Class<?>> typeArguments(ResolvableType type, Set<String> seen) {
        return Stream.of(type.getGenerics())
                .filter(argument -> seen.add(argument.getType().getTypeName()))
                .flatMap(argument -> Stream.concat(Stream.of(argument.toClass()), typeArguments(argument, seen)));
    }

    private static boolean isDeferred(Class<?> type) {
        return Types.hierarchy(type)
                .anyMatch(each -> DEFERRED.matcher(each.getName()).matches());
    }
}
