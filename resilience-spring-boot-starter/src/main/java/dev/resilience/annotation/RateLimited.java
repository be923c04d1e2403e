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
 * Limits how often a method runs. A call that gets no permit is refused with a
 * {@link dev.resilience.core.RateLimitedException}. If a method has several limits, a call takes permits from all of them
 * or from none. The settings are under {@code resilience.rate-limits.<name>}.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
@Repeatable(RateLimited.List.class)
public @interface RateLimited {
    /**
     * The name of the guard. Methods that use the same name share its state and settings. The default is the class and
     * method name in kebab case, such as {@code order-service-place}.
     */
    String name() default "";

    /** An alias for {@link #rate}. */
    @AliasFor("rate")
    String value() default "";

    /**
     * A count and a period, such as {@code 100/s}, {@code 60/m}, {@code 5/10s} or {@code 1000/d}: above 0, and at most
     * 1,000,000,000 per second. It has no default: set it here or in the settings.
     */
    @AliasFor("value")
    String rate() default "";

    /** How calls are counted. The default is a token bucket. */
    Algorithm algorithm() default Algorithm.DEFAULT;

    /**
     * The capacity of a token bucket, or the maximum queue length of a leaky bucket. Other algorithms do not accept it.
     * It must be at least 1, and refill in less than 50 years. By default a token bucket holds the rate's count, and
     * only {@link #maxWait} bounds the queue of a leaky bucket.
     */
    int burst() default Integer.MIN_VALUE;

    /**
     * Gives each key its own allowance. The key is {@code ip}, {@code user}, {@code tenant}, {@code route},
     * {@code header:<name>} or a SpEL expression over the arguments, such as {@code #order.userId}. By default all
     * calls share one allowance.
     */
    String per() default "";

    /**
     * A SpEL expression for the number of permits that a call takes, such as {@code #items.size()}. The default, and
     * the cost when the result is null, is 1. A fraction is rounded up, 0 is free, and a negative result makes the call
     * throw {@link IllegalArgumentException}.
     */
    String cost() default "";

    /**
     * How long a call may wait for a permit. The default is 0, which refuses it at once. A leaky bucket requires a
     * value above 0.
     */
    String maxWait() default "";

    /**
     * The method's fallback, written as for {@link Degradable#fallback}. It serves for any failure or refusal of the
     * method, whichever guard causes it, and adds no priority and no switch. A method has at most one. By default there
     * is none.
     */
    String fallback() default "";

    /** The container for repeated {@link RateLimited} annotations. */
    @Documented
    @Inherited
    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.METHOD, ElementType.TYPE})
    @interface List {
        /** The limits, each with a different name. */
        RateLimited[] value();
    }
}
