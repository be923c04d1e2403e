package dev.resilience.internal.kotlin;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Work;
import dev.resilience.internal.context.Publishers;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.function.Supplier;
import kotlin.Unit;
import kotlin.coroutines.intrinsics.IntrinsicsKt;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Mono;

/**
 * Calls and guards one suspending function. Other advice sees a {@code Mono}, or a {@code Flux} if it returns a flow.
 */
public final class SuspendFunction {
    private static final Map<Method, SuspendFunction> KNOWN = new ConcurrentReferenceHashMap<>();

    private final Method method;
    private final Class<?> returned;
    private final @Nullable ValueClass valueClass;

    private SuspendFunction(Method method) {
        this.method = method;
        this.returned =
                Signatures.returnType(method, method.getDeclaringClass()).toClass();
        this.valueClass = Signatures.valueClass(method, Signatures.RESULT);
        ReflectionUtils.makeAccessible(method);
    }

    public static SuspendFunction of(Method method) {
        return KNOWN.computeIfAbsent(method, SuspendFunction::new);
    }

    /**
     * Calls the function for each subscription. Spring's {@code CoroutinesUtils} would hide when the coroutine ends,
     * and would replace a null argument by the parameter's default.
     */
    public Object call(@Nullable Object target, @Nullable Object[] arguments) {
        CallingCoroutine caller = CallingCoroutine.of(arguments[arguments.length - 1]);
        Mono<Object> result = caller.start(continuation -> {
            @Nullable Object[] own = arguments.clone();
            own[own.length - 1] = continuation;
            try {
                Object value = method.invoke(target, own);
                return value == IntrinsicsKt.getCOROUTINE_SUSPENDED() ? value : box(value);
            } catch (InvocationTargetException e) {
                throw e.getTargetException();
            }
        });
        return returnsFlow() ? result.flatMapMany(flow -> Flows.collect(flow, caller)) : result;
    }

    /** Returns the guarded publisher. The work returns a publisher, and its substitutes a publisher or a value. */
    public Object guard(Supplier<Call> calls, Work work, @Nullable Object continuation) {
        CallingCoroutine caller = CallingCoroutine.of(continuation);
        if (returnsFlow()) {
            return Flows.guardFlux(calls, Coroutines.converting(work, value -> Flows.collect(value, caller)))
                    .contextWrite(caller::addTo);
        }
        Work unboxing = Coroutines.converting(
                work,
                value -> Mono.from(Coroutines.publisherOf(value))
                        .mapNotNull(this::unbox)
                        .onErrorMap(KotlinResults::forGuards));
        return ((Mono<?>) Publishers.mono(calls, unboxing))
                .singleOptional()
                .mapNotNull(result -> box(result.orElse(null)))
                .onErrorMap(KotlinResults::forCaller)
                .contextWrite(caller::addTo);
    }

    public boolean returnsFlow() {
        return returned.getName().equals(Signatures.FLOW);
    }

    /** The result as the guards see it: the content of a value class, or else the result itself. */
    public @Nullable Object unbox(@Nullable Object result) {
        return valueClass == null ? result : valueClass.unbox(result);
    }

    private @Nullable Object box(@Nullable Object value) {
        if (valueClass != null) {
            return valueClass.box(value);
        }
        return returned == Unit.class ? Unit.INSTANCE : value;
    }
}
