package dev.resilience.core.spi;

import org.jspecify.annotations.Nullable;

/**
 * The policies of one call site, outermost first. It is built once by the {@link Engine}, and is safe for any thread.
 */
public interface Plan {
    /**
     * A call that has not started.
     *
     * @param target what the call is made on, for the site's own use
     */
    Call newCall(@Nullable Object target, @Nullable Object[] arguments);

    /** A call with no arguments. */
    Call newCall(@Nullable Object target);

    /** The same plan, whose calls give this as their {@link Call#method}. */
    Plan forMethod(String name);
}
