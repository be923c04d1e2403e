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
    /** One name is one shared state. The default is the class and method in kebab case. */
    String name() default "";

    /** How many times the method may run, the first included. The default is 3. */
    int attempts() default Integer.MIN_VALUE;

    /** The first pause, which then doubles, with jitter. The default is {@code 100ms}. */
    String backoff() default "";

    /** The longest pause. The default is {@code 5s}. */
    String maxBackoff() default "";

    /** Whether an attempt may be repeated even though it may have written to a database. */
    boolean idempotent() default false;

    /** The only failures to retry. By default, all are. */
    Class<? extends Throwable>[] retryOn() default {};

    /** Exceptions that are business errors for this method: they reach the caller unchanged. */
    Class<? extends Throwable>[] ignore() default {};

    /** Exceptions that are failures for this method, also as a cause, whatever else would make them business errors. */
    Class<? extends Throwable>[] failOn() default {};
}
