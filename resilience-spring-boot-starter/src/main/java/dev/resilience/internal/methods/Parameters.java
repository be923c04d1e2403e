package dev.resilience.internal.methods;

import dev.resilience.core.spi.settings.Names;
import dev.resilience.internal.kotlin.Signatures;
import dev.resilience.internal.kotlin.ValueClass;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ResolvableType;

/** A method's parameters, as the variables of an expression: by name, or as {@code #p0} or {@code #a0}. */
final class Parameters implements TypedExpression.Variables {
    private final GuardedMethod guarded;
    private final Map<String, Integer> names = new LinkedHashMap<>();

    /** @param source what carries the annotation */
    Parameters(GuardedMethod guarded, @Nullable Object source) {
        this.guarded = guarded;
        // An interface and its implementation may name a parameter differently. The annotated one comes first.
        for (Method method : List.of(source instanceof Method annotated ? annotated : guarded.method, guarded.method)) {
            var found = new DefaultParameterNameDiscoverer().getParameterNames(method);
            for (int i = 0; found != null && i < Math.min(found.length, guarded.parameterCount); i++) {
                names.putIfAbsent(String.valueOf(found[i]), i);
            }
        }
    }

    @Override
    public int indexOf(String name) {
        int index = names.getOrDefault(
                name, name.matches("[pa]\\d{1,3}") ? Integer.parseInt(name.substring(1)) : Integer.MAX_VALUE);
        if (index >= guarded.parameterCount) {
            throw new IllegalArgumentException("there is no parameter \"" + name + "\"."
                    + (names.isEmpty() && guarded.parameterCount > 0
                            ? " The class has no parameter names: compile it with -parameters, or write #p0 for the first."
                            : Names.suggest(name, names.keySet())));
        }
        return index;
    }

    @Override
    public ResolvableType typeAt(int index) {
        return guarded.parameterType(index);
    }

    @Override
    public @Nullable ValueClass valueClassAt(int index) {
        return Signatures.unboxedValueClass(guarded.method, index);
    }

    @Override
    public String adviceOn(String bareName) {
        return "a parameter is written with a #, as #" + bareName + ".";
    }
}
