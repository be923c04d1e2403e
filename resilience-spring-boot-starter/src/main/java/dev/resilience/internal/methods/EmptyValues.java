package dev.resilience.internal.methods;

import dev.resilience.annotation.Degradable;
import dev.resilience.core.spi.Work;
import dev.resilience.internal.kotlin.KotlinResults;
import dev.resilience.internal.kotlin.Signatures;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.core.CollectionFactory;

/**
 * The result of {@link Degradable#EMPTY} for each return type. Collections are new and mutable, because callers may
 * expect that of the method's own results.
 */
final class EmptyValues {
    private static final Map<Class<?>, Work> SIMPLE = Map.of(
            void.class, call -> null,
            Void.class, call -> null,
            Optional.class, call -> Optional.empty(),
            OptionalInt.class, call -> OptionalInt.empty(),
            OptionalLong.class, call -> OptionalLong.empty(),
            OptionalDouble.class, call -> OptionalDouble.empty(),
            Stream.class, call -> Stream.empty(),
            Iterable.class, call -> new ArrayList<>(),
            Collection.class, call -> new ArrayList<>());

    private EmptyValues() {}

    /** The asynchronous drivers treat a plain value as a completed result, and null as an empty publisher. */
    static Work of(GuardedMethod method) {
        if (method.shape.isPublisher() && method.shape != ReturnShape.SUSPEND) {
            return call -> null;
        }
        Class<?> type = method.resultType().toClass();
        Work simple = SIMPLE.get(type);
        if (simple != null) {
            return simple;
        }
        if (Signatures.isVoid(type)) {
            return call -> KotlinResults.unit();
        }
        if (type.isArray()) {
            return call -> Array.newInstance(type.getComponentType(), 0);
        }
        Supplier<Object> create = () -> Map.class.isAssignableFrom(type)
                ? CollectionFactory.createMap(type, 0)
                : CollectionFactory.createCollection(type, 0);
        try {
            var unused = create.get();
        } catch (IllegalArgumentException e) {
            if (Signatures.mayReturnNull(method.method)) {
                return call -> null;
            }
            throw new IllegalArgumentException(
                    "there is no empty " + type.getSimpleName()
                            + ". EMPTY supports collections, arrays, Optional, publishers and void. Name a fallback method instead.",
                    e);
        }
        return call -> create.get();
    }
}
