package dev.resilience.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Stops calling a dependency that keeps failing, and probes it until it recovers. The settings are under {@code
 * resilience.circuit-breakers.<name>}.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface CircuitBreaker {
    /** One name is one shared state. The default is the class and method in kebab case. */
    String name() default "";

    /** The calls that are judged: a count (default {@code "100"}) or a time such as {@code "60s"}. */
    String window() default "";

    /** The fewest calls that can open the breaker. The default is 20, or the window if that is smaller. */
    int minimumCalls() default Integer.MIN_VALUE;

    /** The share of failures that opens the breaker. The default is {@code 50%}. */
    String failureRate() default "";

    /** A call that takes longer than this is slow. By default none is. */
    String slowCall() default "";

    /** The share of slow calls that opens the breaker. The default is {@code 80%}. */
    String slowCallRate() default "";

    /** How long the breaker stays open before it probes. The default is {@code 30s}. */
    String openFor() default "";

    /** How many calls try the dependency before the breaker closes or opens again. The default is 3. */
    int probes() default Integer.MIN_VALUE;

    /** {@code ip}, {@code user}, {@code tenant}, {@code route}, {@code header:<name>} or an expression such as {@code #order.userId}. */
    String per() default "";

    /** Exceptions that are business errors for this method: they reach the caller unchanged. */
    Class<? extends Throwable>[] ignore() default {};

    /** Exceptions that are failures for this method, also as a cause, whatever else would make them business errors. */
    Class<? extends Throwable>[] failOn() default {};
}
