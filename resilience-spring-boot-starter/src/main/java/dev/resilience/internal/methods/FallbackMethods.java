package dev.resilience.internal.methods;

import dev.resilience.core.spi.Causes;
import dev.resilience.core.spi.settings.Names;
import dev.resilience.internal.kotlin.Signatures;
import dev.resilience.internal.kotlin.ValueClass;
import java.lang.reflect.Method;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the methods that a {@code fallback} names, and checks their signatures against that of the guarded method. */
final class FallbackMethods {

    /**
     * A method that can serve as the fallback.
     *
     * @param parameters their number, without the continuation of a suspending function
     * @param handles the type of its exception parameter, or null if it has none
     * @param boxes the value classes that it takes boxed, though the guarded method does not, by position
     */
    record Candidate(
            Method method,
            int parameters,
            boolean takesArguments,
            @Nullable Class<?> handles,
            Map<Integer, ValueClass> boxes) {
        boolean isCatchAll() {
            return handles == null || Causes.isCatchAll(handles);
        }

        /** A deeper exception class comes first, and then a method that takes the arguments. */
        private int specificity() {
            int depth = 0;
            for (Class<?> type = handles; type != null; type = type.getSuperclass()) {
                depth++;
            }
            return depth * 2 + (takesArguments ? 1 : 0);
        }
    }

    private final GuardedMethod guarded;

    /** Null if the methods belong to the guarded bean itself. */
    final @Nullable String beanName;

    final Class<?> beanClass;

    /** The most specific comes first. */
    final List<Candidate> candidates;

    /** @throws IllegalArgumentException if there is no such method, or none that fits */
    FallbackMethods(GuardedMethod guarded, String reference, ConfigurableListableBeanFactory beans) {
        FallbackReference parsed = FallbackReference.parse(reference);
        String name = parsed.method();
        this.guarded = guarded;
        this.beanName = parsed.bean();
        this.beanClass = beanName == null ? guarded.type : typeOf(beanName, reference, beans);
        List<Method> all = BeanMethods.of(beanClass).stream()
                .filter(method -> !method.equals(guarded.method) || beanName != null)
                .toList();
        List<Method> named = all.stream()
                .filter(method ->
                        method.getName().equals(name) || Signatures.name(method).equals(name))
                .toList();
        this.candidates = named.stream()
                .flatMap(this::asCandidate)
                .sorted(Comparator.comparingInt(Candidate::specificity).reversed())
                .toList();
        if (candidates.isEmpty()) {
            String problem = named.isEmpty() ? describeMissing(name, all) : describeMismatch(named);
            throw new IllegalArgumentException("fallback \"" + reference + "\" " + problem + adviceOn(named));
        }
        candidates.forEach(candidate -> checkThrows(candidate.method));
    }

    boolean includes(Method method) {
        return candidates.stream().anyMatch(candidate -> candidate.method.equals(method));
    }

    private static Class<?> typeOf(String bean, String reference, ConfigurableListableBeanFactory beans) {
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
        if (!returnsSameType(method)) {
            return Stream.empty();
        }
        if (count == 0 || takesArguments(method, count)) {
            return Stream.of(new Candidate(method, count, count > 0, null, boxes(method, count)));
        }
        return Throwable.class.isAssignableFrom(last) && (count == 1 || takesArguments(method, count - 1))
                ? Stream.of(new Candidate(method, count, count > 1, last, boxes(method, count - 1)))
                : Stream.empty();
    }

    private boolean returnsSameType(Method method) {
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

    private static String describeMissing(String name, List<Method> all) {
        return "not found."
                + Names.suggest(
                        name, all.stream().map(Signatures::name).distinct().toList());
    }

    private String describeMismatch(List<Method> named) {
        return named.stream()
                .map(this::signature)
                .collect(Collectors.joining(" and ", "does not fit: there is only ", "."));
    }

    private String adviceOn(List<Method> named) {
        String result = withoutPackages(Signatures.describeReturnType(guarded.method, guarded.type));
        String advice = " It must return " + result + " and take " + parameters(guarded.method)
                + (guarded.parameterCount == 0 ? "" : " or ()") + ", optionally followed by an exception.";
        return !guarded.shape.isCoroutine() && named.stream().anyMatch(Signatures::isSuspending)
                ? advice + " Only a suspend function or a Flow can have a suspend fallback."
                : advice;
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

    private static String withoutPackages(String type) {
        return type.replaceAll("[\\w.]+[.$]", "");
    }
}
