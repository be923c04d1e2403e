package dev.resilience.annotation;

import dev.resilience.core.Priority;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a method part of a feature that has a priority and can give way. When the feature is off, shed, refused or
 * failing, the caller gets the first of: a stale value, the fallback, the exception. The settings are under {@code
 * resilience.features.<name>}.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Degradable {
    /** A fallback that gives an empty collection, {@code Optional} or publisher, or skips a {@code void} method. */
    String EMPTY = "<empty>";

    /** One name is one shared state. The default is the class and method in kebab case. */
    String name() default "";

    Priority priority() default Priority.P2;

    /**
     * A method of the same bean, {@code bean#method}, or {@link #EMPTY}. It takes the same arguments or none,
     * optionally followed by an exception.
     */
    String fallback() default "";

    /** How old the last good value may be and still be served, such as {@code 10m}. By default none is kept. */
    String stale() default "";

    /** Who may be served a kept value: the same {@code user} (default), the same {@code tenant}, or {@code everyone}. */
    String staleScope() default "";

    /** An expression that identifies a kept value, in place of the arguments. */
    String staleKey() default "";

    /** Whether the method changes data, and so stops in read-only mode. */
    boolean writes() default false;

    /** Exceptions that are business errors for this method: they reach the caller unchanged. */
    Class<? extends Throwable>[] ignore() default {};

    /** Exceptions that are failures for this method, also as a cause, whatever else would make them business errors. */
    Class<? extends Throwable>[] failOn() default {};
}
