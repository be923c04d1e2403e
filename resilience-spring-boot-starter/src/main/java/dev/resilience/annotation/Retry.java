package dev.resilience.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a failed call again, within a budget that keeps retries from multiplying the load. The settings are under {@code
 * resilience.retries.<name>}.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Retry {
    /**
     * The name of the guard. Methods that use the same name share its state and settings. The default is the class and
     * method name in kebab case, such as {@code order-service-place}.
     */
    String name() default "";

    /** The maximum number of attempts, including the first. It must be at least 1. The default is 3. */
    int attempts() default Integer.MIN_VALUE;

    /**
     * The wait before the first retry, from 0 to {@link #maxBackoff}. It doubles for each further retry, with jitter.
     * The default is {@code 100ms}.
     */
    String backoff() default "";

    /** The maximum wait between attempts, at least {@link #backoff}. The default is {@code 5s}. */
    String maxBackoff() default "";

    /** Whether an attempt may be repeated even though it may have written to a database. The default is false. */
    boolean idempotent() default false;

    /**
     * The only exception types to retry. Causes match too. By default every failure is retried. The restrictions of
     * {@link #failOn} apply here too.
     */
    Class<? extends Throwable>[] retryOn() default {};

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
