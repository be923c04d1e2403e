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
 *
 * <p>Limits with a key are checked first. Each attempt of a retry takes permits. They are returned if the attempt never
 * starts, as when a bulkhead or an open breaker refuses it. The permits of an HTTP rule are returned too when a guard
 * on the handler refuses the request. Limits use a monotonic clock, so a change of the system time has no effect on
 * them.
 *
 * <h2>Settings that have no attribute</h2>
 *
 * <ul>
 *   <li>{@code overrides} gives up to 1,000 keys their own rate, also in a shared limit. A key is exact text, in which
 *       case, dashes and dots count. So an environment variable can name only a key of digits, and a config server
 *       needs quotes around {@code "007"}. A caller can be written as in an access list, such as {@code user:alice} or
 *       {@code ip:192.0.2.7}.
 *   <li>{@code tiers} gives the tenants of a tier their own rate. An override wins over a tier. In both, a stated
 *       {@link #burst} scales with the rate.
 *   <li>{@code max-keys} bounds the keys that have their own state, separately for each tier. Each takes at most 250
 *       bytes, or 1,500 with a sliding window. These sizes are calculated for a 64-bit JVM with compressed pointers,
 *       the longest key and a full log.
 *   <li>{@code warm-up} lets a cold token or leaky bucket rise evenly from a third of its rate to the full rate. A
 *       bucket is cold at first, and again after a whole {@code warm-up} with no call. All keys warm up together.
 *   <li>{@code mode} is {@code enforce}, {@code shadow} (count, but neither refuse nor delay) or {@code off} (do not
 *       count).
 * </ul>
 *
 * <p>When the rate or the algorithm changes at run time, each key's used permits carry over, up to the new capacity. A
 * sliding window treats them as taken at the moment of the change.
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
     *
     * <p>Keys are compared by their {@code toString()}, and text of more than 64 characters is stored as a digest.
     * Calls with a missing key share one allowance. With {@code user}, an anonymous caller is counted by address.
     */
    String per() default "";

    /**
     * A SpEL expression for the number of permits that a call takes, such as {@code #items.size()}. The default, and
     * the cost when the result is null, is 1. A fraction is rounded up, 0 is free, and a negative result makes the call
     * throw {@link IllegalArgumentException}.
     *
     * <p>A call takes all its permits or none. One that costs more than the limit ever allows at once is refused with
     * no retry time.
     */
    String cost() default "";

    /**
     * How long a call may wait for a permit. The default is 0, which refuses it at once. A leaky bucket requires a
     * value above 0.
     *
     * <p>A call whose turn would come after this time, or after its deadline, is refused at once. A blocking method
     * waits on its own thread, and a future or a publisher waits without one. A waiting call that is interrupted or
     * cancelled never runs. Its permits are returned if that cannot cause the limit to be exceeded.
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
