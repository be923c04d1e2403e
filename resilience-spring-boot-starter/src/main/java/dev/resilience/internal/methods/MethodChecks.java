package dev.resilience.internal.methods;

import dev.resilience.core.Kind;
import dev.resilience.internal.kotlin.Signatures;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Finds the reasons why a method's guards could not work, as far as its signature and annotations show them. */
final class MethodChecks {

    private static final Set<String> OTHER_RETRIES = Set.of(
            "org.springframework.resilience.annotation.Retryable", "org.springframework.retry.annotation.Retryable");

    private MethodChecks() {}

    static List<String> mistakesIn(GuardedMethod guarded, boolean subclassProxies) {
        return Stream.of(proxyMistake(guarded, subclassProxies), retryMistake(guarded), resultMistake(guarded))
                .flatMap(Optional::stream)
                .map(mistake -> guarded + ": " + mistake)
                .toList();
    }

    private static Optional<String> proxyMistake(GuardedMethod guarded, boolean subclassProxies) {
        Class<?> type = guarded.type;
        int forbidden = guarded.method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
        if (forbidden == Modifier.FINAL && Signatures.isKotlin(guarded.method)) {
            return Optional.of("a final function cannot be guarded, because calls to it do not pass through the bean's"
                    + " proxy. Kotlin makes classes and functions final by default. Apply the kotlin-spring compiler"
                    + " plugin and annotate the class with @Component, or mark the class and its functions open.");
        }
        if (forbidden != 0) {
            return Optional.of("a " + Modifier.toString(forbidden) + " method cannot be guarded, because calls to it"
                    + " do not pass through the bean's proxy. Make it a public instance method that is not final,"
                    + " and call it from another bean.");
        }
        if (Modifier.isFinal(type.getModifiers())
                && !Proxy.isProxyClass(type)
                && !type.isSynthetic()
                && (subclassProxies || ClassUtils.getAllInterfacesForClass(type).length == 0)) {
            return Optional.of("its class is final, so Spring cannot proxy it. Make the class not final.");
        }
        if (!BeanMethods.isInherited(guarded.method, type)) {
            return Optional.of("it is package-private in another package than the bean's class, so a proxy cannot"
                    + " override it. Make it public or protected.");
        }
        return Optional.empty();
    }

    private static Optional<String> retryMistake(GuardedMethod guarded) {
        return guarded.hasAnnotation(OTHER_RETRIES)
                ? Optional.of("@Retryable would run outside the guards and retry their refusals. Use @Retry instead.")
                : Optional.empty();
    }

    private static Optional<String> resultMistake(GuardedMethod guarded) {
        boolean needsResult = guarded.declarations.stream()
                .anyMatch(
                        each -> !each.kind().is(Kind.RATE_LIMIT) && !each.kind().is(Kind.FEATURE));
        if (guarded.shape == ReturnShape.OPAQUE && needsResult) {
            return Optional.of(ReturnShape.adviceOn(guarded.method));
        }
        if (!guarded.hasGuard(Kind.BULKHEAD)) {
            return Optional.empty();
        }
        // The result of a suspending function is the type argument of its continuation.
        ResolvableType result = guarded.shape == ReturnShape.SUSPEND
                ? guarded.parameterType(guarded.parameterCount)
                : guarded.returnType();
        return ReturnShape.deferredWorkIn(result)
                .map(inner -> "the " + inner.getSimpleName() + " in its result does its work after the bulkhead's"
                        + " permit is released. Put @Bulkhead on a method of another bean that does that work, or"
                        + " that returns its Flux, Mono or CompletableFuture directly.");
    }
}
