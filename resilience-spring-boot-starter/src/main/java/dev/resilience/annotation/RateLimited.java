package dev.resilience.annotation;

import dev.resilience.core.Algorithm;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Limits how often a method runs. Several on one method apply all or nothing. The settings are under {@code
 * resilience.rate-limits.<name>}.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
@Repeatable(RateLimited.List.class)
public @interface RateLimited {
    /** One name is one shared state. The default is the class and method in kebab case. */
    String name() default "";

    /** The same as {@link #rate}. */
    @AliasFor("rate")
    String value() default "";

    /** A count and a period: {@code 100/s}, {@code 60/m}, {@code 5/10s}, {@code 1000/d}. */
    @AliasFor("value")
    String rate() default "";

    /** The default is a token bucket. */
    Algorithm algorithm() default Algorithm.DEFAULT;

    /** How much a token bucket holds (default: the rate's count), or how long a leaky bucket's queue may get. */
    int burst() default Integer.MIN_VALUE;

    /** {@code ip}, {@code user}, {@code tenant}, {@code route}, {@code header:<name>} or an expression such as {@code #order.userId}. */
    String per() default "";

    /** An expression for how many permits a call takes, such as {@code #items.size()}. The default is 1. */
    String cost() default "";

    /** How long a call may wait for a permit. The default is not at all; a leaky bucket must state it. */
    String maxWait() default "";

    /** Holds repeated limits. */
    @Documented
    @Inherited
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.METHOD, ElementType.TYPE})
    @interface List {
        RateLimited[] value();
    }
}
