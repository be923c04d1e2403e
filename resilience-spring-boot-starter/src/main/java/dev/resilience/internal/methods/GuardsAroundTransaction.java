package dev.resilience.internal.methods;

import dev.resilience.aop.GuardAdvisor;
import dev.resilience.core.Kind;
import dev.resilience.core.RefusedException;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.GuardKind;
import dev.resilience.core.spi.Work;
import dev.resilience.internal.kotlin.Coroutines;
import dev.resilience.internal.kotlin.Flows;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.DefaultAdvisorChainFactory;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;

/**
 * Runs a method's guards outside a transaction advisor that would otherwise surround them. So each attempt has its own
 * transaction, and a failure that a fallback hides still rolls back. Method security that is ordered inside that
 * advisor stays there: each attempt, stale value and fallback passes through it.
 */
final class GuardsAroundTransaction implements MethodInterceptor {
    /** With no fallback, the other guards only refuse or count, which is as safe inside a transaction. */
    private static final List<GuardKind> AFFECTED =
            Stream.of(Kind.RETRY, Kind.FEATURE, Kind.TIMEOUT).map(GuardKind::of).toList();

    private final Advised proxy;
    private final GuardAdvisor guards;
    private final Map<Method, Optional<Chain>> chains = new ConcurrentHashMap<>();

    /** The advice that follows this one, and where in it the guards' own advisor is. */
    private record Chain(List<Object> advice, int guardsAt, boolean secured) {}

    GuardsAroundTransaction(Advised proxy, GuardAdvisor guards) {
        this.proxy = proxy;
        this.guards = guards;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        GuardedMethod guarded = ((GuardInterceptor) guards.getAdvice()).guardedMethodOf(invocation);
        Optional<Chain> chain = chains.computeIfAbsent(invocation.getMethod(), method -> chainOf(method, guarded));
        if (chain.isEmpty()) {
            return invocation.proceed();
        }
        Attempts attempts = new Attempts((ProxyMethodInvocation) invocation, guarded, chain.get());
        try {
            return guarded.invoke(invocation, attempts);
        } catch (RefusedException refusal) {
            if (attempts.chainHasRun || !chain.get().secured) {
                throw refusal;
            }
            // An unauthorized caller must get the security exception, not the refusal.
            return attempts.runChain(rest -> {
                throw refusal;
            });
        }
    }

    private Optional<Chain> chainOf(Method method, GuardedMethod guarded) {
        List<Object> all = DefaultAdvisorChainFactory.INSTANCE.getInterceptorsAndDynamicInterceptionAdvice(
                proxy, method, guarded.type);
        List<Object> advice = all.subList(all.indexOf(this) + 1, all.size());
        int guardsAt = advice.indexOf(guards.getAdvice());
        List<Object> between = advice.subList(0, guardsAt);
        return between.stream().anyMatch(AdvisorOrder::beginsTransactions)
                        && guarded.guards().stream()
                                .anyMatch(each ->
                                        AFFECTED.contains(each.declaration().kind())
                                                || each.settings().fallback() != null)
                ? Optional.of(new Chain(advice, guardsAt, between.stream().anyMatch(AdvisorOrder::belongsToSecurity)))
                : Optional.empty();
    }

    private static final class Attempts implements Work {
        private final ProxyMethodInvocation invocation;
        private final GuardedMethod guarded;
        private final Chain chain;
        private volatile boolean chainHasRun;
        private volatile boolean authorized;

        Attempts(ProxyMethodInvocation invocation, GuardedMethod guarded, Chain chain) {
            this.invocation = invocation;
            this.guarded = guarded;
            this.chain = chain;
        }

        @Override
        public @Nullable Object run(Call call) throws Throwable {
            try {
                return runChain(rest -> {
                    authorized = true;
                    return rest.proceed();
                });
            } catch (RuntimeException thrown) {
                if (!authorized && AdvisorOrder.belongsToSecurity(thrown)) {
                    call.setStarted(false); // The method did not run, so its permits are refunded.
                }
                throw thrown;
            }
        }

        @Override
        public Work replaceWith(Work substitute) {
            return chain.secured ? call -> runChain(rest -> asReturned(substitute.run(call))) : substitute;
        }

        /** Runs the advice chain from its start, with the given interceptor instead of the guards. */
        @Nullable
        Object runChain(MethodInterceptor inPlaceOfGuards) throws Throwable {
            chainHasRun = true;
            List<Object> advice = new ArrayList<>(chain.advice);
            advice.set(chain.guardsAt, inPlaceOfGuards);
            return ExposeInvocationInterceptor.INSTANCE.invoke(
                    new CoroutineInvocation(invocation, guarded.type, advice));
        }

        /**
         * Wraps a plain value in the declared future or publisher. The drivers accept a plain value, but other advice
         * does not.
         */
        private @Nullable Object asReturned(@Nullable Object value) {
            if (guarded.shape == ReturnShape.FUTURE) {
                return value instanceof CompletionStage<?> ? value : CompletableFuture.completedFuture(value);
            }
            if (guarded.shape.isCoroutine()) {
                return guarded.shape == ReturnShape.FLOW
                        ? Flows.asReturned(value)
                        : Coroutines.asReturned(value, guarded.shape.isStream());
            }
            Class<?> declared = guarded.returnType().toClass();
            if (!guarded.shape.isPublisher() || declared.isInstance(value)) {
                return value;
            }
            return adapter(declared)
                    .fromPublisher(
                            adapter(CompletableFuture.class).toPublisher(CompletableFuture.completedFuture(value)));
        }

        private static ReactiveAdapter adapter(Class<?> type) {
            return Objects.requireNonNull(
                    ReactiveAdapterRegistry.getSharedInstance().getAdapter(type));
        }
    }
}
