package dev.resilience.internal.methods;

import dev.resilience.annotation.Degradable;
import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.CallSite;
import dev.resilience.core.spi.Keys;
import dev.resilience.core.spi.Work;
import dev.resilience.core.spi.settings.SettingValue;
import dev.resilience.internal.kotlin.Signatures;
import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.transaction.Transactions;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * Compiles a guard's expressions and fallback for one method. After a mistake is reported, a placeholder is returned so
 * that checking can continue.
 */
final class MethodSite implements CallSite, CallSite.ResultWrappers {

    private final GuardedMethod method;
    private final Declaration declaration;
    private final ConfigurableListableBeanFactory beans;
    private final ScopedBeans scoped;
    private final Consumer<String> mistakes;

    MethodSite(
            GuardedMethod method,
            Declaration declaration,
            ConfigurableListableBeanFactory beans,
            ScopedBeans scoped,
            Consumer<String> mistakes) {
        this.scoped = scoped;
        this.method = method;
        this.declaration = declaration;
        this.beans = beans;
        this.mistakes = mistakes;
    }

    /**
     * Checks the fallback and expressions even though other settings failed to bind, so that one report lists all
     * mistakes.
     */
    void checkAnyway(Map<String, SettingValue> stated) {
        stated.forEach((setting, value) -> {
            if (setting.equals("fallback")) {
                fallback(value.text());
            } else if (setting.equals("fail-when")) {
                failWhen(value.text());
            } else if (setting.equals("cost")) {
                cost(value.text());
            } else if (GuardUsage.isExpression(setting, value)) {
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
            TypedExpression expression =
                    new TypedExpression(setting, text, new Parameters(method, declaration.source()));
            Class<?> type = expression.type();
            if (type != Object.class && !fits.test(type)) {
                throw new IllegalArgumentException(
                        setting + " \"" + text + "\" gives a " + type.getSimpleName() + ", " + otherwise);
            }
            Function<Call, @Nullable Object> value = call -> expression.evaluate(call.arguments());
            return value;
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
        StaleChecks.ofResult(method).forEach(mistakes);
        StaleChecks.ofParameters(method, expression == null).forEach(mistakes);
        Identity site = new Identity(method);
        // Two beans of one class, such as the clients of two regions, must not share stale values.
        Function<Call, @Nullable Object> bean =
                scoped.isOneBean(method.type) ? call -> null : call -> new Identity(call.target());
        Function<Call, @Nullable Object> key = expression == null
                ? Call::arguments
                : expression(
                        "stale-key",
                        expression,
                        StaleChecks::canMatch,
                        "which is different in every call, or which has no equals. Name a part of it, such as its id.");
        return call -> new @Nullable Object[] {site, bean.apply(call), key.apply(call)};
    }

    @Override
    public Predicate<@Nullable Object> failWhen(String expression) {
        try {
            Class<?> result = method.resultType().toClass();
            if (ReturnShape.lacksLibrary(method.method)) {
                throw new IllegalArgumentException(ReturnShape.adviceOn(method.method));
            }
            if (method.shape.isStream() || method.shape == ReturnShape.OPAQUE || Signatures.isVoid(result)) {
                throw new IllegalArgumentException(
                        "fail-when tests one result, which this method does not return. Return a value, or a"
                                + " CompletableFuture or Mono of one, or signal the failure with an exception.");
            }
            return ResultExpression.compile(
                    expression, method.resultType(), Signatures.unboxedValueClass(method.method, Signatures.RESULT));
        } catch (IllegalArgumentException e) {
            mistakes.accept(String.valueOf(e.getMessage()));
            return result -> false;
        }
    }

    @Override
    public boolean suspendsTransaction() {
        return Libraries.HAS_TRANSACTIONS && Transactions.areSuspendedBy(method.method, method.type);
    }

    @Override
    public boolean isAsynchronous() {
        return method.shape != ReturnShape.BLOCKING;
    }

    @Override
    public ResultWrappers resultWrappers() {
        return this;
    }

    @Override
    public Object copyWrapper(Object result, Function<@Nullable Object, @Nullable Object> copyContent) {
        StaleChecks.requireReusable(result);
        return Libraries.HAS_WEB ? HttpEntities.copy(result, copyContent) : result;
    }

    @Override
    public boolean isRejection(Object result) {
        return Libraries.HAS_WEB && HttpEntities.isRejection(result);
    }

    @Override
    public boolean isUnfitToKeep(Object result) {
        return Libraries.HAS_WEB && HttpEntities.isUnfitToKeep(result);
    }

    static TargetFallbacks.@Nullable Fallback fallbackInTarget(
            GuardedMethod method, ConfigurableListableBeanFactory beans) {
        TargetFallbacks known = method.shape == ReturnShape.BLOCKING && Proxy.isProxyClass(method.type)
                ? beans.getBeanProvider(TargetFallbacks.class, false).getIfAvailable()
                : null;
        return known == null ? null : known.of(method.type, method.method);
    }

    @Override
    public Function<Call, @Nullable Work> fallback(@Nullable String name) {
        if (name == null) {
            TargetFallbacks.Fallback inTarget = fallbackInTarget(method, beans);
            return call -> inTarget;
        }
        return checked(() -> {
            if (method.shape == ReturnShape.OPAQUE) {
                throw new IllegalArgumentException(ReturnShape.adviceOn(method.method));
            }
            if (FallbackReference.parse(name).isLeftOutOfTest(beans)) {
                LogFactory.getLog(MethodSite.class)
                        .warn(method + " has no fallback in this test, which lacks the bean of \"" + name + "\".");
                Function<Call, @Nullable Work> none = call -> null;
                return none;
            }
            if (!name.equals(Degradable.EMPTY)) {
                return new Fallbacks(method, name, beans);
            }
            Work empty = EmptyValues.of(method);
            return call -> empty;
        });
    }
}
