package dev.resilience.annotation;

import dev.resilience.core.Priority;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a method part of a feature, which has a priority and can be degraded. When the feature is switched off, shed,
 * refused or failing, the caller gets a stale value if there is one, otherwise the fallback's result, and otherwise the
 * exception. The settings are under {@code resilience.features.<name>}.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Degradable {
    /**
     * A value for {@link #fallback} that returns an empty collection, array, {@code Optional} or publisher, or skips a
     * {@code void} method.
     */
    String EMPTY = "<empty>";

    /**
     * The name of the guard. Methods that use the same name share its state and settings. The default is the class and
     * method name in kebab case, such as {@code order-service-place}.
     */
    String name() default "";

    /**
     * How important the feature is. Lower priorities are switched off and shed first, and P0 cannot be switched off.
     * The default is P2. All methods that share a name must have the same priority.
     */
    Priority priority() default Priority.P2;

    /**
     * The fallback: the name of a method of the same bean, {@code bean#method}, or {@link #EMPTY}. The method returns
     * the guarded method's type. It takes the same arguments or none, optionally followed by an exception. By default
     * there is no fallback.
     */
    String fallback() default "";

    /**
     * The maximum age at which the last good result is still served, such as {@code 10m}. By default, and with 0, no
     * result is kept. A feature keeps at most 10,000 values.
     */
    String stale() default "";

    /**
     * Who may be served a stale value: the same {@code user}, the same {@code tenant}, or {@code everyone}. The default
     * is {@code user}. It requires {@link #stale}.
     */
    String staleScope() default "";

    /**
     * A SpEL expression over the arguments that identifies a stale value, such as {@code #query.text}. By default all
     * the arguments identify it, by {@code equals}. It requires {@link #stale}.
     */
    String staleKey() default "";

    /**
     * Whether the method changes data, and so is stopped in read-only mode. The default is false. Such a method cannot
     * have {@link #stale} or the {@link #EMPTY} fallback.
     */
    boolean writes() default false;

    /**
     * Exception types that are {@linkplain BusinessError business errors} for all guards of this method, and so reach
     * the caller unchanged. Causes are not examined. The default is none. Refusals, {@code Error}s and exceptions that
     * signal cancellation cannot be listed.
     */
    Class<? extends Throwable>[] ignore() default {};

    /**
     * Exception types that are failures for all guards of this method, even if another rule makes them business errors.
     * Causes match too. The default is none. Types that {@link #ignore} covers cannot be listed, nor can refusals,
     * {@code Error}s and exceptions that signal cancellation.
     */
    Class<? extends Throwable>[] failOn() default {};

    /**
     * A SpEL expression that is true for a result that is a failure, such as {@code #result.code >= 500}. It holds for all
     * guards of this method. {@code #result} is the returned value, or the value of a future or a {@code Mono}. With no
     * fallback, the caller gets the last result as it is. By default there is no such test.
     */
    String failWhen() default "";
}
