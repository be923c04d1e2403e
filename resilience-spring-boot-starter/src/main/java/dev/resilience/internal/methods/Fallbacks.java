package dev.resilience.internal.methods;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.Work;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.internal.kotlin.Coroutines;
import dev.resilience.internal.kotlin.Signatures;
import dev.resilience.internal.kotlin.ValueClass;
import dev.resilience.internal.support.TestContexts;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.SpringProxy;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The methods that a {@code fallback} names, most specific first. For a failed call it returns the first that matches.
 */
final class Fallbacks implements Function<Call, @Nullable Work> {
    /**
     * @param parameters their number, without the continuation of a suspending function
     * @param handles is null for a method that takes no exception
     * @param boxes the value classes that it takes boxed, though the guarded method does not, by position
     */
    private record Candidate(
            Method method,
            int parameters,
            boolean takesArguments,
            @Nullable Class<?> handles,
            Map<Integer, ValueClass> boxes) {
        boolean isCatchAll() {
            return handles == null || Causes.isCatchAll(handles);
        }

        int specificity() {
            int depth = 0;
            for (Class<?> type = handles; type != null; type = type.getSuperclass()) {
                depth++;
            }
            return depth * 2 + (takesArguments ? 1 : 0);
        }
    }

    private final GuardedMethod guarded;
    private final ConfigurableListableBeanFactory beans;
    private final @Nullable String beanName;
    private final Class<?> beanClass;

    /** The bean's class, unless that is a proxy's. An instance of it is called directly. */
    private final @Nullable Class<?> plainClass;

    private final List<Candidate> candidates;

    Fallbacks(GuardedMethod guarded, String reference, ConfigurableListableBeanFactory beans) {
        this.guarded = guarded;
        this.beans = beans;
        int hash = reference.indexOf('#');
        String name = reference.substring(hash + 1).replaceFirst("\\(\\)$", "").strip();
        beanName = beanIn(reference);
        beanClass = beanName == null ? guarded.type : typeOf(beanName, reference);
        plainClass = Proxy.isProxyClass(beanClass) || SpringProxy.class.isAssignableFrom(beanClass) ? null : beanClass;
        List<Method> all = GuardedMethods.methods(beanClass).stream()
                .filter(method -> !method.equals(guarded.method) || beanName != null)
                .toList();
        List<Method> named = all.stream()
                .filter(method ->
                        method.getName().equals(name) || Signatures.name(method).equals(name))
                .toList();
        candidates = named.stream()
                .flatMap(this::asCandidate)
                .sorted(Comparator.comparingInt(Candidate::specificity).reversed())
                .toList();
        if (candidates.isEmpty()) {
            throw new IllegalArgumentException("fallback \"" + reference + "\" "
                    + (named.isEmpty()
                            ? "not found."
                                    + Names.suggest(
                                            name,
                                            all.stream()
                                                    .map(Signatures::name)
                                                    .distinct()
                                                    .toList())
                            : "does not fit: there is only "
                                    + named.stream().map(this::signature).collect(Collectors.joining(" and ")) + ".")
                    + " It must return " + withoutPackages(Signatures.describeReturnType(guarded.method, guarded.type))
                    + " and take "
                    + parameters(guarded.method)
                    + (guarded.parameterCount == 0 ? "" : " or ()")
                    + ", optionally followed by an exception."
                    + (!guarded.shape.isCoroutine() && named.stream().anyMatch(Signatures::isSuspending)
                            ? " Only a suspend function or a Flow can have a suspend fallback."
                            : ""));
        }
        candidates.forEach(candidate -> checkThrows(candidate.method));
    }

    private static @Nullable String beanIn(String reference) {
        int hash = reference.indexOf('#');
        return hash <= 0 ? null : reference.substring(0, hash).strip();
    }

    static boolean isLeftOutOfTest(String reference, ConfigurableListableBeanFactory beans) {
        String bean = beanIn(reference);
        return bean != null && TestContexts.leavesOut(bean, beans);
    }

    private Class<?> typeOf(String bean, String reference) {
        Class<?> type = beans.containsBean(bean) ? AutoProxyUtils.determineTargetClass(beans, bean) : null;
        if (type == null) {
            throw new IllegalArgumentException("fallback \"" + reference + "\": there is no bean \"" + bean + "\"."
                    + Names.suggest(bean, List.of(beans.getBeanDefinitionNames()))
                            .replaceFirst(" Known: .*", ""));
        }
        return ClassUtils.getUserClass(type);
    }

    private Stream<Candidate> asCandidate(Method method) {
        int count = Signatures.parameterCount(method);
        Class<?> last = count == 0 ? Object.class : method.getParameterTypes()[count - 1];
        if (!givesTheResult(method)) {
            return Stream.empty();
        }
        if (count == 0 || takesArguments(method, count)) {
            return Stream.of(new Candidate(method, count, count > 0, null, boxes(method, count)));
        }
        return Throwable.class.isAssignableFrom(last) && (count == 1 || takesArguments(method, count - 1))
                ? Stream.of(new Candidate(method, count, count > 1, last, boxes(method, count - 1)))
                : Stream.empty();
    }

    private boolean givesTheResult(Method method) {
        ResolvableType wanted = Signatures.unboxedReturnType(guarded.method, guarded.type);
        ResolvableType given = Signatures.unboxedReturnType(method, beanClass);
        if (!agreesOnValueClass(method, Signatures.RESULT)) {
            return false;
        }
        if (!guarded.shape.isCoroutine()) {
            return !Signatures.isSuspending(method) && accepts(wanted, given);
        }
        // Kotlin writes the same type with wildcards for a suspending function, and without for a plain one.
        if (guarded.shape.isStream()) {
            return wanted.toClass().isAssignableFrom(given.toClass())
                    && ClassUtils.isAssignable(
                            wanted.getGeneric(0).toClass(),
                            given.as(wanted.toClass()).getGeneric(0).toClass());
        }
        return accepts(wanted, given) || (Signatures.isVoid(wanted.toClass()) && Signatures.isVoid(given.toClass()));
    }

    /** Two value classes can look the same to the JVM. */
    private boolean agreesOnValueClass(Method method, int index) {
        ValueClass own = Signatures.valueClass(method, index);
        ValueClass wanted = Signatures.valueClass(guarded.method, index);
        return own == null || (wanted != null && own.type() == wanted.type());
    }

    private boolean takesArguments(Method method, int count) {
        return count == guarded.parameterCount
                && IntStream.range(0, count)
                        .allMatch(i -> agreesOnValueClass(method, i)
                                && (boxes(method, count).containsKey(i)
                                        || accepts(
                                                ResolvableType.forMethodParameter(method, i, beanClass),
                                                guarded.parameterType(i))));
    }

    private Map<Integer, ValueClass> boxes(Method method, int count) {
        Map<Integer, ValueClass> boxes = new HashMap<>();
        for (int i = 0; i < count; i++) {
            ValueClass given = Signatures.unboxedValueClass(guarded.method, i);
            if (given != null
                    && Signatures.unboxedValueClass(method, i) == null
                    && method.getParameterTypes()[i].isAssignableFrom(given.type())) {
                boxes.put(i, given);
            }
        }
        return boxes;
    }

    private static boolean accepts(ResolvableType wanted, ResolvableType given) {
        return ClassUtils.isAssignable(wanted.toClass(), given.toClass())
                && (!wanted.hasGenerics()
                        || wanted.hasUnresolvableGenerics()
                        || given.hasUnresolvableGenerics()
                        || wanted.isAssignableFrom(given));
    }

    /** A proxy would wrap a checked exception that the guarded method does not declare. */
    private void checkThrows(Method fallback) {
        for (Class<?> thrown : fallback.getExceptionTypes()) {
            if (guarded.shape == ReturnShape.BLOCKING
                    && !RuntimeException.class.isAssignableFrom(thrown)
                    && !Error.class.isAssignableFrom(thrown)
                    && !ReflectionUtils.declaresException(guarded.method, thrown)) {
                throw new IllegalArgumentException(
                        "fallback " + signature(fallback) + " throws " + thrown.getSimpleName()
                                + ", which the guarded method does not declare. Declare it there, or catch it in the fallback.");
            }
        }
    }

    Class<?> beanClass() {
        return beanClass;
    }

    boolean includes(Method method) {
        return candidates.stream().anyMatch(candidate -> candidate.method.equals(method));
    }

    /**
     * A fallback for a specific exception type, even one that matches only a cause, is preferred to a catch-all
     * fallback.
     */
    @Override
    public @Nullable Work apply(Call call) {
        List<Throwable> chain = Causes.chain(call.cause());
        Work specific = choose(call, chain, false);
        return specific != null ? specific : choose(call, chain, true);
    }

    private @Nullable Work choose(Call call, List<Throwable> chain, boolean catchAll) {
        for (Throwable error : chain) {
            for (Candidate candidate : candidates) {
                if (candidate.isCatchAll() == catchAll
                        && (candidate.handles == null || candidate.handles.isInstance(error))
                        && !wouldRepeat(candidate, call)) {
                    return failed -> invoke(candidate, failed, error);
                }
            }
        }
        return null;
    }

    /**
     * A fallback bean that implements the guarded interface inherits the annotation that names it. It must not be
     * called as its own fallback.
     */
    @SuppressWarnings("ReferenceEquality") // Two different beans may be equal by their own equals.
    private boolean wouldRepeat(Candidate candidate, Call call) {
        if (beanName == null || !candidate.method.equals(guarded.method)) {
            return false;
        }
        Object layer = beans.getBean(beanName);
        while (layer != null && layer != call.target()) {
            layer = AopProxyUtils.getSingletonTarget(layer);
        }
        return layer != null;
    }

    private @Nullable Object invoke(Candidate candidate, Call call, Throwable error) throws Throwable {
        @Nullable Object[] arguments = Arrays.copyOf(call.arguments(), candidate.method.getParameterCount());
        candidate.boxes.forEach((index, valueClass) -> arguments[index] = valueClass.box(arguments[index]));
        int count = candidate.parameters;
        if (candidate.handles != null) {
            arguments[count - 1] = error;
        }
        if (count < arguments.length) {
            return Coroutines.suspendingFallback(
                    continuation -> {
                        arguments[count] = continuation;
                        return invokeOnBean(candidate, call, arguments);
                    },
                    guarded.shape.isStream());
        }
        return guarded.shape == ReturnShape.SUSPEND
                ? Coroutines.plainFallback(failed -> invokeOnBean(candidate, failed, arguments), call)
                : invokeOnBean(candidate, call, arguments);
    }

    private @Nullable Object invokeOnBean(Candidate candidate, Call call, @Nullable Object[] arguments)
            throws Throwable {
        Object bean = beanName == null ? call.target() : beans.getBean(beanName);
        Method method = candidate.method;
        if (bean != null && bean.getClass() == plainClass) {
            return CoroutineInvocation.invokeTarget(bean, method, arguments);
        }
        if (beanName == null && bean != null && DefaultMethods.isOwnedByInterface(bean, method)) {
            return DefaultMethods.invoke(bean, method, arguments);
        }
        if (AopUtils.isJdkDynamicProxy(bean)) {
            method = ClassUtils.getInterfaceMethodIfPossible(method, beanClass);
        }
        // Another bean is called through its proxy if possible. A method that the proxy cannot intercept is called on
        // the target, because the proxy's own fields are not initialized.
        boolean bypass = ((method.getModifiers() & (Modifier.PRIVATE | Modifier.FINAL)) != 0
                        && !method.getDeclaringClass().isInterface())
                || !method.getDeclaringClass().isInstance(bean);
        while (bypass && bean instanceof Advised advised) {
            bean = advised.getTargetSource().getTarget();
        }
        return FallbackInvocation.invoke(guarded, bean, method, arguments);
    }

    private String signature(Method method) {
        return (Signatures.isSuspending(method) ? "suspend " : "")
                + withoutPackages(Signatures.describeReturnType(method, beanClass)) + " " + Signatures.name(method)
                + parameters(method);
    }

    private static String parameters(Method method) {
        return IntStream.range(0, Signatures.parameterCount(method))
                .mapToObj(i -> {
                    ValueClass declared = Signatures.valueClass(method, i);
                    return withoutPackages(
                            (declared == null ? method.getGenericParameterTypes()[i] : declared.type()).getTypeName());
                })
                .collect(Collectors.joining(", ", "(", ")"));
    }

    private static String withoutPackages(Object type) {
        return type.toString().replaceAll("[\\w.]+[.$]", "");
    }
}
