package dev.resilience.internal.kotlin;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.WildcardType;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;

/** A method's signature as its author wrote it, which in Kotlin is not the JVM's. It works without Kotlin too. */
public final class Signatures {
    /** The index that stands for a method's result. */
    public static final int RESULT = -1;

    public static final String FLOW = "kotlinx.coroutines.flow.Flow";

    /** Kotlin appends a hash for value classes, and the module's name for {@code internal}. */
    private static final Pattern MANGLING = Pattern.compile("(-[\\w-]{7})?(\\$.*)?$");

    private Signatures() {}

    public static boolean isKotlin(Method method) {
        return KotlinDetector.isKotlinType(method.getDeclaringClass());
    }

    private static boolean hasMetadata(Method method) {
        return KotlinDetector.isKotlinReflectPresent() && KotlinMetadata.describes(method);
    }

    public static String name(Method method) {
        return isKotlin(method) ? MANGLING.matcher(method.getName()).replaceFirst("") : method.getName();
    }

    public static boolean isSuspending(Method method) {
        int count = method.getParameterCount();
        return count > 0 && method.getParameterTypes()[count - 1].getName().equals("kotlin.coroutines.Continuation");
    }

    /** The continuation of a suspending function does not count. */
    public static int parameterCount(Method method) {
        return method.getParameterCount() - (isSuspending(method) ? 1 : 0);
    }

    public static Stream<Class<?>> parameterTypes(Method method) {
        return IntStream.range(0, parameterCount(method)).mapToObj(i -> {
            ValueClass declared = valueClass(method, i);
            return declared == null ? method.getParameterTypes()[i] : declared.type();
        });
    }

    /** The value class that a parameter, or the {@link #RESULT} of a function or getter, is declared as. */
    public static @Nullable ValueClass valueClass(Method method, int index) {
        return hasMetadata(method) ? KotlinMetadata.valueClass(method, index) : null;
    }

    /** Like {@link #valueClass}, but also null if the JVM's signature has the boxed type. */
    public static @Nullable ValueClass unboxedValueClass(Method method, int index) {
        ValueClass declared = valueClass(method, index);
        Class<?> actual = index == RESULT ? method.getReturnType() : method.getParameterTypes()[index];
        return declared == null || declared.type() == actual ? null : declared;
    }

    public static boolean mayReturnNull(Method method) {
        return hasMetadata(method) && KotlinMetadata.mayReturnNull(method);
    }

    /**
     * Whether {@code @JvmOverloads} generated this method. Such a method has a copy of the function's annotations, and
     * only calls that function.
     */
    public static boolean isGeneratedOverload(Method method) {
        return hasMetadata(method)
                && Modifier.isFinal(method.getModifiers())
                && KotlinMetadata.isGeneratedOverload(method);
    }

    /** The declared type of the result. For a suspending function it comes from the continuation's type argument. */
    public static ResolvableType returnType(Method method, Class<?> owner) {
        if (isSuspending(method)
                && method.getGenericParameterTypes()[parameterCount(method)] instanceof ParameterizedType continuation
                && continuation.getActualTypeArguments()[0] instanceof WildcardType result
                && result.getLowerBounds().length > 0) {
            return ResolvableType.forType(
                    result.getLowerBounds()[0], ResolvableType.forClass(method.getDeclaringClass(), owner));
        }
        return ResolvableType.forMethodReturnType(method, owner);
    }

    /**
     * Like {@link #returnType}, but returns the type inside a value class, and the {@code T} of a {@code Result<T>}.
     */
    public static ResolvableType unboxedReturnType(Method method, Class<?> owner) {
        ValueClass declared = unboxedValueClass(method, RESULT);
        ResolvableType returned = returnType(method, owner);
        if (declared == null) {
            return returned;
        }
        if (isSuspending(method)) {
            return declared.isResult() ? returned.getGeneric(0) : ResolvableType.forField(declared.property());
        }
        return declared.isResult() ? KotlinMetadata.successType(method) : returned;
    }

    /** The return type for a message. */
    public static String describeReturnType(Method method, Class<?> owner) {
        ValueClass declared = valueClass(method, RESULT);
        String content = unboxedReturnType(method, owner).toString();
        if (declared == null) {
            return content;
        }
        return declared.isResult() ? "Result<" + content + ">" : declared.type().getName();
    }

    /** Whether the type has no value worth reading: {@code void}, {@code Void} or {@code Unit}. */
    public static boolean isVoid(Class<?> type) {
        return type == void.class || type == Void.class || type.getName().equals("kotlin.Unit");
    }
}
