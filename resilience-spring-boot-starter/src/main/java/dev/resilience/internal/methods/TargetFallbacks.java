package dev.resilience.internal.methods;

import dev.resilience.core.spi.NamedGuard;
import dev.resilience.core.spi.Work;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/**
 * A bean that finds the fallbacks inside a framework's own objects, such as Feign's clients. If such a fallback ran
 * there, it would hide every failure from the method's guards, and never see their refusals.
 */
public interface TargetFallbacks {
    /** Returns null if this method of this class has none. */
    @Nullable
    Fallback of(Class<?> type, Method method);

    /** The target's fallback for one method. */
    interface Fallback extends Work {
        /**
         * Returns the binding to use in place of the method's first. It keeps the target from serving the fallback.
         *
         * @param serves false if the method names a fallback of its own, which replaces the target's
         */
        NamedGuard.Binding moveOutside(NamedGuard.Binding first, boolean serves);
    }
}
