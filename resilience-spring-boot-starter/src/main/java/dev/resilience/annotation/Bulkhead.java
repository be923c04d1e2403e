package dev.resilience.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Limits how many calls run at once. A call that gets no slot is refused with a
 * {@link dev.resilience.core.BulkheadFullException}. The settings are under {@code resilience.bulkheads.<name>}.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Bulkhead {
    /**
     * The name of the guard. Methods that use the same name share its state and settings. The default is the class and
     * method name in kebab case, such as {@code order-service-place}.
     */
    String name() default "";

    /** An alias for {@link #limit}. */
    @AliasFor("limit")
    int value() default Integer.MIN_VALUE;

    /** The maximum number of concurrent calls, at least 1. It has no default: set it here or in the settings. */
    @AliasFor("value")
    int limit() default Integer.MIN_VALUE;

    /**
     * How long a call may wait for a slot. The default is 0, which refuses it at once. Waiting calls are served in
     * order of priority.
     */
    String maxWait() default "";

    /**
     * Gives each key its own {@link #limit}. The key is {@code ip}, {@code user}, {@code tenant}, {@code route},
     * {@code header:<name>} or a SpEL expression over the arguments, such as {@code #order.userId}. By default all
     * calls share one limit.
     */
    String per() default "";

    /**
     * The method's fallback, written as for {@link Degradable#fallback}. It serves for any failure or refusal of the
     * method, whichever guard causes it, and adds no priority and no switch. A method has at most one. By default there
     * is none.
     */
    String fallback() default "";
}
