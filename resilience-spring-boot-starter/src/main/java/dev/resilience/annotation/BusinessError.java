package dev.resilience.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks an exception class, and its subclasses, as the correct answer to a bad request. Such an exception reaches the
 * caller unchanged: it gets no fallback, stale value or retry, and a circuit breaker does not count it as a failure.
 * This applies when the exception itself is thrown, and not when it is the cause of another.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface BusinessError {}
