package dev.resilience.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/** Limits how many calls run at once. The settings are under {@code resilience.bulkheads.<name>}. */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Bulkhead {
    /** One name is one shared state. The default is the class and method in kebab case. */
    String name() default "";

    /** The same as {@link #limit}. */
    @AliasFor("limit")
    int value() default Integer.MIN_VALUE;

    /** The most calls that may run at once. */
    @AliasFor("value")
    int limit() default Integer.MIN_VALUE;

    /** How long a call may wait for a slot. The default is not at all. Waiters are served by priority. */
    String maxWait() default "";

    /** {@code ip}, {@code user}, {@code tenant}, {@code route}, {@code header:<name>} or an expression such as {@code #order.userId}. */
    String per() default "";
}
