package dev.resilience.core.spi;

import org.jspecify.annotations.Nullable;

/**
 * The policies of one call site, outermost first. It is built once by the {@link Engine}, and is thread-safe.
 */
public interface Plan {
    /**
     * Creates a call that has not started.
     *
     * @param target what the call is made on, for the site's own use
     */
    Call newCall(@Nullable Object target, @Nullable Object[] arguments);

    /** Creates a call with no arguments. */
    Call newCall(@Nullable Object target);

    /** The same plan, whose calls give this as their {@link Call#method}. */
    Plan forMethod(String name);
}
