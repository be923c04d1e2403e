package dev.resilience.internal.kotlin;

import java.lang.reflect.Method;
import java.util.stream.Stream;
import kotlin.Metadata;
import kotlin.jvm.JvmClassMappingKt;
import kotlin.reflect.KCallable;
import kotlin.reflect.KClass;
import kotlin.reflect.KFunction;
import kotlin.reflect.KParameter;
import kotlin.reflect.KProperty;
import kotlin.reflect.KType;
import kotlin.reflect.jvm.ReflectJvmMapping;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Reads what only Kotlin's metadata tells about a method. It is loaded only if kotlin-reflect is present. */
final class KotlinMetadata {
    /** The metadata kind of an ordinary class. Kotlin's reflection throws for other kinds, such as a lambda's class. */
    private static final int CLASS_KIND = 1;

    private KotlinMetadata() {}

    static boolean describes(Method method) {
        Metadata metadata = method.getDeclaringClass().getAnnotation(Metadata.class);
        return metadata != null && metadata.k() == CLASS_KIND;
    }

    static @Nullable ValueClass valueClass(Method method, int index) {
        KType type = typeAt(method, index);
        return type != null && type.getClassifier() instanceof KClass<?> declared
                ? ValueClass.of(JvmClassMappingKt.getJavaClass(declared), type.isMarkedNullable())
                : null;
    }

    static boolean mayReturnNull(Method method) {
        KType type = typeAt(method, Signatures.RESULT);
        return type != null && type.isMarkedNullable();
    }

    static boolean isGeneratedOverload(Method method) {
        return ReflectJvmMapping.getKotlinFunction(method) == null
                && Stream.of(method.getDeclaringClass().getDeclaredMethods())
                        .anyMatch(other -> other.getName().equals(method.getName())
                                && other.getParameterCount() > method.getParameterCount());
    }

    /** The {@code T} of a plain function's {@code Result<T>}, which the JVM's signature leaves out. */
    static ResolvableType successType(Method method) {
        KType result = typeAt(method, Signatures.RESULT);
        return resolve(result == null ? null : result.getArguments().get(0).getType());
    }

    private static ResolvableType resolve(@Nullable KType type) {
        if (type == null || !(type.getClassifier() instanceof KClass<?> declared)) {
            return ResolvableType.forClass(Object.class);
        }
        Class<?> raw = ClassUtils.resolvePrimitiveIfNecessary(JvmClassMappingKt.getJavaClass(declared));
        ResolvableType[] arguments = type.getArguments().stream()
                .map(each -> resolve(each.getType()))
                .toArray(ResolvableType[]::new);
        return arguments.length > 0 && arguments.length == raw.getTypeParameters().length
                ? ResolvableType.forClassWithGenerics(raw, arguments)
                : ResolvableType.forClass(raw);
    }

    private static @Nullable KType typeAt(Method method, int index) {
        KCallable<?> declaration = declarationOf(method);
        if (declaration == null) {
            return null;
        }
        if (index == Signatures.RESULT) {
            return declaration.getReturnType();
        }
        return declaration.getParameters().stream()
                .filter(parameter -> parameter.getKind() != KParameter.Kind.INSTANCE)
                .skip(index)
                .map(KParameter::getType)
                .findFirst()
                .orElse(null);
    }

    /** The function, or the property whose getter it is. */
    private static @Nullable KCallable<?> declarationOf(Method method) {
        KFunction<?> function = ReflectJvmMapping.getKotlinFunction(method);
        if (function != null) {
            return function;
        }
        return JvmClassMappingKt.getKotlinClass(method.getDeclaringClass()).getMembers().stream()
                .filter(member -> member instanceof KProperty<?> property
                        && method.equals(ReflectJvmMapping.getJavaGetter(property)))
                .findFirst()
                .orElse(null);
    }
}
