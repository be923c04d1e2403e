package dev.resilience.internal.methods;

import dev.resilience.internal.kotlin.ValueClass;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** A {@code fail-when} expression, whose one variable is {@code #result}. */
public final class ResultExpression implements TypedExpression.Variables {
    private final ResolvableType type;
    private final @Nullable ValueClass valueClass;

    private ResultExpression(ResolvableType type, @Nullable ValueClass valueClass) {
        this.type = type;
        this.valueClass = valueClass;
    }

    /**
     * Compiles the expression for results of this type.
     *
     * @throws IllegalArgumentException if it cannot work for them
     */
    public static Predicate<@Nullable Object> compile(String text, ResolvableType type) {
        return compile(text, type, null);
    }

    /** @param valueClass the Kotlin value class whose content the result is, if any */
    static Predicate<@Nullable Object> compile(String text, ResolvableType type, @Nullable ValueClass valueClass) {
        TypedExpression expression = new TypedExpression("fail-when", text, new ResultExpression(type, valueClass));
        Class<?> gives = ClassUtils.resolvePrimitiveIfNecessary(expression.type());
        if (gives != Object.class && gives != Boolean.class) {
            throw new IllegalArgumentException("fail-when \"" + text + "\" gives a " + gives.getSimpleName()
                    + ", but it must be a condition, such as #result.code >= 500.");
        }
        return result -> {
            Object answer = expression.evaluate(new @Nullable Object[] {result});
            return answer != null && (Boolean) answer;
        };
    }

    @Override
    public int indexOf(String name) {
        if (!name.equals("result")) {
            throw new IllegalArgumentException("there is no #" + name + ". The only variable is #result.");
        }
        return 0;
    }

    @Override
    public ResolvableType typeAt(int index) {
        return type;
    }

    @Override
    public @Nullable ValueClass valueClassAt(int index) {
        return valueClass;
    }

    @Override
    public String adviceOn(String bareName) {
        return "begin with the result, as in #result" + (bareName.equals("result") ? "" : "." + bareName) + ".";
    }
}
