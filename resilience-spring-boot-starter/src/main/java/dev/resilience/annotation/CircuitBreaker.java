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
 *
 * <p>Each change of state publishes one event, and an opening gives its reason. A call that ends after the state has
 * changed has no effect on the new state. A breaker closes with an empty window. A run-time change of its settings
 * keeps its state, and a new {@link #window} starts with the old one's rates. The setting {@code mode: open} refuses
 * all calls, for every key, until the mode is changed. With {@code off}, the breaker neither counts nor refuses.
 *
 * <h2>What counts</h2>
 *
 * <ul>
 *   <li>A result is a success, unless it is a {@linkplain dev.resilience.core.FailedResultException failed result}. An
 *       exception or a timeout is a failure. Each attempt of a retry is one call.
 *   <li>A {@linkplain BusinessError business error} is not counted. As a probe it is a success, because the dependency
 *       answered.
 *   <li>Another guard's refusal, a cancellation, a client that disconnected, an interrupt and an {@code Error} are not
 *       counted. As a probe, such a call frees its place for another.
 *   <li>A {@code Flux} is timed to its first element, which also makes a probe succeed. A closed breaker counts a later
 *       error in the stream as a failure.
 * </ul>
 *
 * <h2>The application's own exceptions</h2>
 *
 * <p>An exception such as {@code BizException("out of stock")} is counted like a business error if all of the following
 * are true. Retries and fallbacks still treat it as a failure.
 *
 * <ul>
 *   <li>Its nearest {@code @ExceptionHandler} is for one of the application's own types, and has no 4xx or 5xx
 *       {@code @ResponseStatus}. A type is the application's own if it is in the handler's jar, or if its package
 *       begins as the handler's does, such as {@code com.shop}.
 *   <li>It has no cause, and declares no 5xx status itself.
 *   <li>No remote call failed in that attempt, so it cannot stand for a failure whose cause was dropped.
 * </ul>
 *
 * <p>An HTTP call has failed if it broke off, or got a 5xx, 401, 403, 408 or 429 response. The starter sees this for
 * HTTP interface clients, and for each {@code RestClient}, {@code RestTemplate} and {@code WebClient} that is a bean or
 * comes from a builder bean. A JDBC or R2DBC call has failed if it ended in any error but an integrity violation. With
 * other clients, keep their exception as the cause.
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
     *
     * <p>A count keeps calls however old they are. A duration forgets them in steps of a twentieth of its length. For
     * each circuit, a count takes 12 bytes per call, and a duration takes 240 bytes.
     */
    String window() default "";

    /**
     * How many calls the window must hold before the breaker can open: at least 1, and no more than a window that is a
     * count. The default is 20, or the window's count if that is smaller.
     */
    int minimumCalls() default Integer.MIN_VALUE;

    /** The percentage of failed calls that opens the breaker: above 0% and at most 100%. The default is {@code 50%}. */
    String failureRate() default "";

    /**
     * The duration, above 0, after which a call counts as slow. By default no call counts as slow.
     *
     * <p>A wait for a rate limit or a bulkhead on the same method is not part of the call's duration.
     */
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

    /**
     * How many trial calls decide whether a half-open breaker closes or opens again, at least 1. The default is 3.
     *
     * <p>The two rates apply to the probes as shares of this number. With 3 probes and 50%, the second failure opens
     * the breaker at once. Otherwise it closes when all three have ended.
     *
     * <p>When {@link #openFor} has passed since the last probe began, the next call counts the probes that still run as
     * failed. Each time in a row that this opens the breaker, the probes get twice as long. So a dependency whose
     * healthy calls take longer than {@code openFor} can still close it.
     */
    int probes() default Integer.MIN_VALUE;

    /**
     * Gives each key its own circuit. The key is {@code ip}, {@code user}, {@code tenant}, {@code route},
     * {@code header:<name>} or a SpEL expression over the arguments, such as {@code #order.userId}. By default all
     * calls share one circuit.
     *
     * <p>Calls with a missing key share one circuit. At most 10,000 circuits are kept in full. To make room, one with
     * no failures is dropped. If there is none, an open one moves into a summary of at most 32 MiB, and stays open. A
     * full summary forgets its oldest circuits, so those keys try again early.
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
