package dev.resilience.aop;

import dev.resilience.annotation.Degradable;
import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Keys;
import dev.resilience.core.internal.Site;
import dev.resilience.core.internal.Work;
import dev.resilience.core.settings.Stated;
import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.BaseStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Compiles what a guard needs of a method. A mistake is reported, and a stand-in lets the check go on. */
final class MethodSite implements Site {
    private static final List<Class<?>> SINGLE_USE =
            List.of(BaseStream.class, Iterator.class, InputStream.class, Reader.class);

    private final GuardedMethod method;
    private final Declaration declaration;
    private final ConfigurableListableBeanFactory beans;
    private final Consumer<String> mistakes;

    MethodSite(
            GuardedMethod method,
            Declaration declaration,
            ConfigurableListableBeanFactory beans,
            Consumer<String> mistakes) {
        this.method = method;
        this.declaration = declaration;
        this.beans = beans;
        this.mistakes = mistakes;
    }

    /** Checks what does not depend on the settings that failed to bind, so that one report has it all. */
    void checkAnyway(Map<String, Stated> stated) {
        stated.forEach((setting, value) -> {
            if (setting.equals("fallback")) {
                fallback(value.text());
            } else if (setting.equals("cost")) {
                cost(value.text());
            } else if (setting.equals("per") && value.text().contains("#")) {
                key(value.text());
            }
        });
    }

    private <T extends @Nullable Object> Function<Call, @Nullable T> checked(
            Supplier<Function<Call, @Nullable T>> compile) {
        try {
            return compile.get();
        } catch (IllegalArgumentException e) {
            mistakes.accept(String.valueOf(e.getMessage()));
            return call -> null;
        }
    }

    private Function<Call, @Nullable Object> expression(
            String setting, String text, Predicate<Class<?>> fits, String otherwise) {
        return checked(() -> {
            ArgumentExpression expression = new ArgumentExpression(setting, text, method, declaration.source());
            Class<?> type = expression.type();
            if (type != Object.class && !fits.test(type)) {
                throw new IllegalArgumentException(
                        setting + " \"" + text + "\" gives a " + type.getSimpleName() + ", " + otherwise);
            }
            return expression;
        });
    }

    @Override
    public Function<Call, @Nullable Object> key(String expression) {
        return expression(
                "per",
                expression,
                type -> Modifier.isAbstract(type.getModifiers()) ? !type.isArray() : Keys.printsValue(type),
                "which has no toString to tell its values apart. Name a part of it, such as its id.");
    }

    @Override
    public ToIntFunction<Call> cost(@Nullable String expression) {
        if (expression == null) {
            return call -> 1;
        }
        Function<Call, @Nullable Object> cost = expression(
                "cost",
                expression,
                type -> Number.class.isAssignableFrom(ClassUtils.resolvePrimitiveIfNecessary(type)),
                "but it must give a number.");
        return call -> cost.apply(call) instanceof Number number ? (int) Math.ceil(number.doubleValue()) : 1;
    }

    @Override
    public Function<Call, @Nullable Object> staleKey(@Nullable String expression) {
        Class<?> kept = (method.shape == Shape.BLOCKING
                        ? method.returnType()
                        : method.returnType().getGeneric(0))
                .toClass();
        if (method.shape == Shape.OPAQUE) {
            mistakes.accept(Shape.OPAQUE_ADVICE);
        } else if (method.shape == Shape.FLUX || SINGLE_USE.stream().anyMatch(type -> type.isAssignableFrom(kept))) {
            mistakes.accept(
                    "a stream can be read only once, so it cannot be kept as a stale value. Return a List or a Mono of one, or drop stale.");
        } else if (kept == void.class || kept == Void.class) {
            mistakes.accept(
                    "it returns nothing, so there is no stale value to keep. Drop stale; fallback = Degradable.EMPTY skips the call.");
        }
        Function<Call, @Nullable Object> bean = isOneScopedBean() ? call -> null : call -> new Same(call.target());
        if (expression != null) {
            Function<Call, @Nullable Object> key = expression(
                    "stale-key",
                    expression,
                    MethodSite::hasEquals,
                    "which has no equals. Name a part of it, such as its id.");
            return call -> new @Nullable Object[] {method, bean.apply(call), key.apply(call)};
        }
        IntStream.range(0, method.method.getParameterCount())
                .mapToObj(index -> method.parameterType(index).toClass())
                .filter(type -> !hasEquals(type))
                .forEach(
                        type -> mistakes.accept(
                                "stale values are found by the arguments, but " + type.getSimpleName()
                                        + " has no equals, so none would ever match. Give it one, or state staleKey, such as \"#p0.id\"."));
        return call -> new @Nullable Object[] {
            method, bean.apply(call), call.arguments().clone()
        };
    }

    /** Two beans of one class, such as clients of two regions, do not answer for each other. */
    private record Same(@Nullable Object bean) {
        @Override
        @SuppressWarnings("ReferenceEquality") // A bean's own equals may ignore what sets it apart.
        public boolean equals(@Nullable Object other) {
            return other instanceof Same same && same.bean == bean;
        }

        @Override
        public int hashCode() {
            return System.identityHashCode(bean);
        }
    }

    /** The instances of a bean in a scope such as request come and go, and all stand for that one bean. */
    private boolean isOneScopedBean() {
        List<BeanDefinition> possible = Stream.of(beans.getBeanDefinitionNames())
                .filter(name -> !beans.getBeanDefinition(name).isAbstract()
                        && !beans.containsBean(ScopedProxyUtils.getTargetBeanName(name)))
                .filter(name -> Stream.ofNullable(beans.getType(name, false))
                        .anyMatch(type -> type != Object.class
                                && ClassUtils.getUserClass(type).isAssignableFrom(method.type)))
                .map(beans::getMergedBeanDefinition)
                .toList();
        return possible.size() == 1
                && !possible.get(0).isSingleton()
                && !possible.get(0).isPrototype();
    }

    private static boolean hasEquals(Class<?> type) {
        Method equals = ClassUtils.getMethodIfAvailable(type, "equals", Object.class);
        return type == Object.class
                || Modifier.isAbstract(type.getModifiers())
                || equals == null
                || equals.getDeclaringClass() != Object.class;
    }

    @Override
    public Function<Call, @Nullable Work> fallback(@Nullable String name) {
        if (name == null) {
            return call -> null;
        }
        return checked(() -> {
            if (method.shape == Shape.OPAQUE) {
                throw new IllegalArgumentException(Shape.OPAQUE_ADVICE);
            }
            if (!name.equals(Degradable.EMPTY)) {
                return new Fallbacks(method, name, beans);
            }
            Work empty = Empties.of(method);
            return call -> empty;
        });
    }
}
