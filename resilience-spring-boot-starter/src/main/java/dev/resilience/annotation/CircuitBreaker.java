package dev.resilience.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Stops calling a dependency that keeps failing, and probes it until it recovers. While the breaker is open, calls are
 * refused with a {@link dev.resilience.core.CircuitOpenException}. The settings are under
 * {@code resilience.circuit-breakers.<name>}.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface CircuitBreaker {
    /**
     * The name of the guard. Methods that use the same name share its state and settings. The default is the class and
     * method name in kebab case, such as {@code order-service-place}.
     */
    String name() default "";

    /**
     * The sliding window over which the rates are measured: from 1 to 100,000 calls, or a duration of at least 1 ms,
     * such as {@code "60s"}. The default is {@code "100"} calls.
     */
    String window() default "";

    /**
     * How many calls the window must hold before the breaker can open: at least 1, and no more than a window that is a
     * count. The default is 20, or the window's count if that is smaller.
     */
    int minimumCalls() default Integer.MIN_VALUE;

    /** The percentage of failed calls that opens the breaker: above 0% and at most 100%. The default is {@code 50%}. */
    String failureRate() default "";

    /** The duration, above 0, after which a call counts as slow. By default no call counts as slow. */
    String slowCall() default "";

    /**
     * The percentage of slow calls that opens the breaker: above 0% and at most 100%. The default is {@code 80%}. It
     * requires {@link #slowCall}.
     */
    String slowCallRate() default "";

    /**
     * How long the breaker stays open before it lets probes through. It must be above 0. The default is {@code 30s}.
     */
    String openFor() default "";

    /** How many trial calls decide whether a half-open breaker closes or opens again, at least 1. The default is 3. */
    int probes() default Integer.MIN_VALUE;

    /**
     * Gives each key its own circuit. The key is {@code ip}, {@code user}, {@code tenant}, {@code route},
     * {@code header:<name>} or a SpEL expression over the arguments, such as {@code #order.userId}. By default all
     * calls share one circuit.
     */
    String per() default "";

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

    /**
     * The method's fallback, written as for {@link Degradable#fallback}. It serves for any failure or refusal of the
     * method, whichever guard causes it, and adds no priority and no switch. A method has at most one. By default there
     * is none.
     */
    String fallback() default "";
}
