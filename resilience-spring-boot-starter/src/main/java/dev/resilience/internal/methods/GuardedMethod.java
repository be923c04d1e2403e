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

/** A method of a bean class, its guards, and once they are compiled, its plan. */
final class GuardedMethod {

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
            Map<GuardedMethod, Optional<Plan>> asFallback) {}

    GuardedMethod(Class<?> type, Method method, List<Declaration> declarations) {
        this.type = type;
        this.method = method;
        this.declarations = declarations;
        this.description = describe(owner(), method);
        this.parameterCount = Signatures.parameterCount(method);
        this.shape = ReturnShape.of(method, returnType().toClass());
        this.runsOnce = (shape == ReturnShape.BLOCKING || shape == ReturnShape.OPAQUE || shape == ReturnShape.FUTURE)
                && !hasGuard(Kind.RETRY);
    }

    ResolvableType returnType() {
        return Signatures.returnType(method, type);
    }

    /** The type of the result, without the future, {@code Mono} or value class around it. */
    ResolvableType resultType() {
        return shape == ReturnShape.FUTURE || shape == ReturnShape.MONO
                ? returnType().getGeneric(0)
                : Signatures.unboxedReturnType(method, type);
    }

    ResolvableType parameterType(int index) {
        return ResolvableType.forMethodParameter(method, index, type);
    }

    boolean hasGuard(Kind kind) {
        return declarations.stream().anyMatch(declaration -> declaration.kind().is(kind));
    }

    /** Whether the method or its class has one of these annotations, or inherits it. */
    boolean hasAnnotation(Set<String> classNames) {
        return Stream.of(method, type)
                .map(element -> MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY))
                .anyMatch(annotations -> classNames.stream().anyMatch(annotations::isPresent));
    }

    /** Whether a guard's annotation is on the method itself, and not only on its class or from a pointcut. */
    boolean hasOwnGuardAnnotation() {
        return declarations.stream().anyMatch(declaration -> declaration.source() instanceof Method);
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

    private Optional<Plan> planAsFallbackOf(GuardedMethod failed, Compiled known) {
        List<BoundGuard> own = known.guards.stream()
                .filter(guard -> failed.declarations.stream().noneMatch(guard.declaration()::isSameGuard))
                .toList();
        return own.isEmpty() ? Optional.empty() : Optional.of(planOf(known.engine, own, known.others));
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
            Optional<Plan> own =
                    known.asFallback.computeIfAbsent(fallback.failed, failed -> planAsFallbackOf(failed, known));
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
                CompletableFuture<@Nullable Object> callersFuture = AsyncCallers.futureOf(invocation);
                yield callersFuture == null ? call.runAsync(work) : call.runAsync(work, callersFuture);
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
