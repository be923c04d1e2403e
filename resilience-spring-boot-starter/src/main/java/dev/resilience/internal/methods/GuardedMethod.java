package dev.resilience.internal.methods;

import dev.resilience.core.Kind;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Engine;
import dev.resilience.core.spi.Outcome;
import dev.resilience.core.spi.Plan;
import dev.resilience.core.spi.Policy;
import dev.resilience.core.spi.Work;
import dev.resilience.internal.context.HandlerRefusal;
import dev.resilience.internal.context.Publishers;
import dev.resilience.internal.kotlin.Flows;
import dev.resilience.internal.kotlin.Signatures;
import dev.resilience.internal.kotlin.SuspendFunction;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;

/** A method of a bean class, its guards, and once they are compiled, its plan. */
final class GuardedMethod {
    private static final Set<String> OTHER_RETRIES = Set.of(
            "org.springframework.resilience.annotation.Retryable", "org.springframework.retry.annotation.Retryable");

    final Class<?> type;
    final Method method;
    final ReturnShape shape;

    /** The continuation of a suspending function does not count. */
    final int parameterCount;

    final List<Declaration> declarations;
    private final String description;

    /** Whether an invocation makes at most one attempt. */
    final boolean runsOnce;

    final AdviceChain ownAdvice = new AdviceChain();
    final AdviceChain fallbacksAdvice = new AdviceChain();
    private volatile @Nullable Compiled compiled;

    /**
     * @param asFallback the plans for running as a fallback, keyed by the failed method and without that method's
     * guards
     */
    private record Compiled(
            Engine engine,
            List<BoundGuard> guards,
            List<Policy.Placed> others,
            Plan plan,
            Map<GuardedMethod, Optional<Plan>> asFallback) {
        Optional<Plan> planAsFallbackOf(GuardedMethod failed) {
            return asFallback.computeIfAbsent(failed, absent -> {
                List<BoundGuard> own = guards.stream()
                        .filter(guard -> failed.declarations.stream().noneMatch(guard.declaration()::isSameGuard))
                        .toList();
                return own.isEmpty() ? Optional.empty() : Optional.of(failed.planOf(engine, own, others));
            });
        }
    }

    GuardedMethod(Class<?> type, Method method, List<Declaration> declarations) {
        this.type = type;
        this.method = method;
        this.declarations = declarations;
        this.description = describe(owner(), method);
        this.parameterCount = Signatures.parameterCount(method);
        this.shape = ReturnShape.of(method, returnType().toClass());
        this.runsOnce = (shape == ReturnShape.BLOCKING || shape == ReturnShape.OPAQUE || shape == ReturnShape.FUTURE)
                && declarations.stream()
                        .noneMatch(declaration -> declaration.kind().is(Kind.RETRY));
    }

    ResolvableType returnType() {
        return Signatures.returnType(method, type);
    }

    /** The type of the value that the method gives, now or later. That of a value class is the type inside it. */
    ResolvableType resultType() {
        return shape == ReturnShape.FUTURE || shape == ReturnShape.MONO
                ? returnType().getGeneric(0)
                : Signatures.unboxedReturnType(method, type);
    }

    ResolvableType parameterType(int index) {
        return ResolvableType.forMethodParameter(method, index, type);
    }

    /** Describes each reason why a proxy could not guard this method correctly. */
    List<String> obstacles(boolean subclassProxies) {
        List<String> obstacles = new ArrayList<>();
        int forbidden = method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
        if (forbidden == Modifier.FINAL && Signatures.isKotlin(method)) {
            obstacles.add(
                    "a final function cannot be guarded, because calls to it do not pass through the bean's proxy."
                            + " Kotlin makes classes and functions final by default. Apply the kotlin-spring compiler plugin and"
                            + " annotate the class with @Component, or mark the class and its functions open.");
        } else if (forbidden != 0) {
            obstacles.add(
                    "a " + Modifier.toString(forbidden)
                            + " method cannot be guarded, because calls to it do not pass through"
                            + " the bean's proxy. Make it a public instance method that is not final, and call it from another bean.");
        } else if (Modifier.isFinal(type.getModifiers())
                && !Proxy.isProxyClass(type)
                && !type.isSynthetic()
                && (subclassProxies || ClassUtils.getAllInterfacesForClass(type).length == 0)) {
            obstacles.add("its class is final, so Spring cannot proxy it. Make the class not final.");
        } else if (!GuardedMethods.isInherited(method, type)) {
            obstacles.add("it is package-private in another package than the bean's class, so a proxy cannot override"
                    + " it. Make it public or protected.");
        }
        if (Stream.of(method, type)
                .flatMap(element -> MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY).stream())
                .anyMatch(annotation ->
                        OTHER_RETRIES.contains(annotation.getType().getName()))) {
            obstacles.add("@Retryable would sit outside the guards and retry their refusals. Use @Retry instead.");
        }
        if (shape == ReturnShape.OPAQUE
                && declarations.stream()
                        .anyMatch(each ->
                                !each.kind().is(Kind.RATE_LIMIT) && !each.kind().is(Kind.FEATURE))) {
            obstacles.add(ReturnShape.adviceOn(method));
        } else if (declarations.stream().anyMatch(each -> each.kind().is(Kind.BULKHEAD))) {
            ReturnShape.deferredWorkIn(shape == ReturnShape.SUSPEND ? parameterType(parameterCount) : returnType())
                    .ifPresent(inner -> obstacles.add("the " + inner.getSimpleName() + " in its result does its work"
                            + " after the bulkhead's permit is released. Put @Bulkhead on a method of another bean"
                            + " that does that work, or that returns its Flux, Mono or CompletableFuture directly."));
        }
        return obstacles.stream().map(obstacle -> this + ": " + obstacle).toList();
    }

    boolean isCompiled() {
        return compiled != null;
    }

    void use(Engine engine, List<BoundGuard> guards) {
        List<Policy.Placed> others =
                Controllers.handlesRequests(type, method) ? List.of(HandlerRefusal.REPORTER) : List.of();
        compiled = new Compiled(engine, guards, others, planOf(engine, guards, others), new ConcurrentHashMap<>());
    }

    private Plan planOf(Engine engine, List<BoundGuard> guards, List<Policy.Placed> others) {
        return engine.plan(guards.stream().map(BoundGuard::binding).toList(), others)
                .forMethod(toString());
    }

    /** Its guards, or an empty list until they are compiled. */
    List<BoundGuard> guards() {
        Compiled known = compiled;
        return known == null ? List.of() : known.guards;
    }

    /** Classifies a result in the form that other advice sees. Guards do not classify the elements of a stream. */
    boolean isFailure(@Nullable Object returned) {
        Compiled known = compiled;
        if (known == null || shape.isStream()) {
            return false;
        }
        Object result =
                shape == ReturnShape.SUSPEND ? SuspendFunction.of(method).unbox(returned) : returned;
        Throwable error = result == null ? null : known.engine.host().exceptionIn(result);
        Call call = known.plan.newCall(null);
        if (error == null) {
            return call.isFailure(result);
        }
        call.fail(error);
        return call.outcome() != Outcome.BUSINESS;
    }

    /** @param attempts runs one attempt, or is null to simply proceed with the invocation */
    @Nullable
    Object invoke(MethodInvocation invocation, @Nullable Work attempts) throws Throwable {
        Compiled known = Objects.requireNonNull(compiled);
        if (invocation instanceof FallbackInvocation fallback) {
            Optional<Plan> own = known.planAsFallbackOf(fallback.failed);
            return own.isPresent() ? run(own.get(), invocation, attempts) : invocation.proceed();
        }
        return run(known.plan, invocation, attempts);
    }

    private @Nullable Object run(Plan plan, MethodInvocation invocation, @Nullable Work attempts) throws Throwable {
        if (attempts != null) {
            return drive(plan, invocation, attempts);
        }
        RestOfChain rest = new RestOfChain(invocation, this);
        try {
            return drive(plan, invocation, rest);
        } finally {
            rest.leaveProxy();
        }
    }

    private @Nullable Object drive(Plan plan, MethodInvocation invocation, Work work) throws Throwable {
        return switch (shape) {
            case BLOCKING, OPAQUE -> {
                Call call = call(plan, invocation);
                call.run(work);
                Throwable error = call.error();
                if (error != null) {
                    throw error;
                }
                yield call.value();
            }
            case FUTURE -> {
                Call call = call(plan, invocation);
                CompletableFuture<@Nullable Object> handedOut = AsyncCallers.futureOf(invocation);
                yield handedOut == null ? call.runAsync(work) : call.runAsync(work, handedOut);
            }
            case MONO -> Publishers.mono(() -> call(plan, invocation), work);
            case FLUX -> Publishers.flux(() -> call(plan, invocation), work);
            case FLOW -> Flows.guard(() -> call(plan, invocation), work);
            case SUSPEND, SUSPEND_FLOW ->
                SuspendFunction.of(method)
                        .guard(() -> call(plan, invocation), work, invocation.getArguments()[parameterCount]);
        };
    }

    private Call call(Plan plan, MethodInvocation invocation) {
        @Nullable Object[] all = invocation.getArguments();
        return plan.newCall(
                invocation.getThis(), all.length == parameterCount ? all : Arrays.copyOf(all, parameterCount));
    }

    static String describe(Class<?> displayClass, Method method) {
        return Signatures.parameterTypes(method)
                .map(Class::getSimpleName)
                .collect(Collectors.joining(
                        ", ", displayClass.getSimpleName() + "." + Signatures.name(method) + "(", ")"));
    }

    /** The class or interface that messages name. */
    Class<?> owner() {
        Class<?> owner = Types.ownerOf(method, type);
        return Types.hasSourceName(owner) ? owner : method.getDeclaringClass();
    }

    @Override
    public String toString() {
        return description;
    }
}
