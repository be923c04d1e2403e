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
 *
 * <p>A slot is released when the work ends, even if its caller has timed out or cancelled:
 *
 * <ul>
 *   <li>A future keeps its slot until it completes. The caller's {@code cancel} is not passed on, because that would
 *       not stop the work and would hide its end.
 *   <li>A {@code Mono} or {@code Flux} keeps it until its last element or its cancellation, and then until its tasks on
 *       Reactor's schedulers have ended.
 *   <li>A {@linkplain Timeout#detach detached} call keeps it until its thread returns.
 * </ul>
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
     *
     * <p>Within a priority they are served in order of arrival, and work with no priority waits as P1. No call waits
     * past its deadline. A future or a publisher waits without a thread.
     *
     * <p>Each key can always have 32 waiting calls. Beyond that, all keys share 20,000 places, of which one key gets at
     * most half. A key uses memory only while it has calls.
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
