package dev.resilience.annotation;

import dev.resilience.core.Priority;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a method part of a feature, which has a priority and can be degraded. When the feature is switched off, shed,
 * refused or failing, the caller gets a stale value if there is one, otherwise the fallback's result, and otherwise the
 * exception. The settings are under {@code resilience.features.<name>}.
 *
 * <p>A P0 feature uses its stale value or fallback only for a failure or an open circuit breaker. Neither is used for a
 * {@linkplain BusinessError business error}, or for a failure that has marked the caller's transaction rollback-only.
 *
 * <h2>Spring's caches</h2>
 *
 * <p>A result is not cached if a feature was degraded while it was computed: by a stale value, by a fallback, or by a
 * refusal that the code caught. This applies to any number of cached methods around the feature, in Spring's default
 * proxy mode. With Spring's own annotations, it also applies to futures, {@code Mono}, {@code Flux}, and Kotlin's
 * suspend functions and flows. Nor does a method cache a result that its own guards count as a failure.
 *
 * <ul>
 *   <li>{@code @Cacheable} and JCache's {@code @CacheResult} return the result and store nothing.
 *   <li>With {@code @Cacheable(sync = true)}, the callers that waited for the result then compute their own. The cache
 *       sees a failed load, which Caffeine logs in its asynchronous mode.
 *   <li>{@code @CachePut} evicts the key.
 * </ul>
 *
 * <p>The starter follows work to other threads as it does for a {@linkplain dev.resilience.core.Deadline deadline}. A
 * parallel stream or a plain thread pool loses that context. So when a feature is degraded outside any request, the
 * results that are being computed at that time are not cached in any bean that depends on the feature's bean, directly
 * or indirectly.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Degradable {
    /**
     * A value for {@link #fallback} that returns an empty collection, array, {@code Optional} or publisher, or skips a
     * {@code void} method.
     */
    String EMPTY = "<empty>";

    /**
     * The name of the guard. Methods that use the same name share its state and settings. The default is the class and
     * method name in kebab case, such as {@code order-service-place}.
     */
    String name() default "";

    /**
     * How important the feature is. Lower priorities are switched off and shed first, and P0 cannot be switched off.
     * The default is P2. All methods that share a name must have the same priority.
     */
    Priority priority() default Priority.P2;

    /**
     * The fallback: the name of a method of the same bean, {@code bean#method}, or {@link #EMPTY}. The method returns
     * the guarded method's type. It takes the same arguments or none, optionally followed by an exception. By default
     * there is no fallback.
     *
     * <p>The method can have any visibility. Its exception parameter also matches a cause, and receives the exception
     * that matched. The outermost match wins, and then the most specific type. Overloads that take {@code Throwable},
     * {@code Exception}, {@code RuntimeException} or no exception come last. If none matches, the caller gets the
     * exception. What a fallback throws reaches the caller unchanged.
     *
     * <p>A fallback passes none of the guards of the method that it replaces. One in the same bean is called directly.
     * One in another bean goes through that bean's proxy, with its transactions, caches and guards, except the guards
     * that have the failed method's names or come from the same annotation. So that bean may implement the guarded
     * interface, as a Feign fallback does.
     *
     * <p>Start-up stops if a method has two different fallbacks, or if fallbacks lead back to their method.
     */
    String fallback() default "";

    /**
     * The maximum age at which the last good result is still served, such as {@code 10m}. By default, and with 0, no
     * result is kept. A feature keeps at most 10,000 values.
     *
     * <p><b>What is kept.</b> There is one value for each bean, method, set of arguments and {@link #staleScope}. Of
     * two overlapping calls, the one that began later wins. An empty result ({@code null}, or an empty
     * {@code Optional}, {@code Mono}, array or collection) replaces the value. A failed result leaves it in place, and
     * so does a {@code ResponseEntity} with the status 206, 304, 408 or 429.
     *
     * <p><b>What drops a value.</b> Any attempt with the same arguments and scope drops it, even if a retry or a
     * timeout follows, when it ends in one of these:
     *
     * <ul>
     *   <li>A business error, or a {@code ResponseEntity} with a 4xx status other than 408 and 429.
     *   <li>A dependency's 401 or 403, also as a cause.
     *   <li>A failure that was caused by a business error, unless {@link #failOn} lists it.
     *   <li>A missing or forbidden file, a {@code SecurityException}, a revoked database privilege (SQLSTATE 42501 or
     *       {@code PermissionDeniedDataAccessException}), or a {@code NoSuchElementException} that is not from Commons
     *       Pool. These also match as causes, unless {@link #failOn} lists them.
     * </ul>
     *
     * <p>A call that was running at that moment cannot bring the value back. If a caller's value is dropped or replaced
     * by an empty result, the values of other users and tenants for the same arguments are dropped too. They stay if
     * the caller was denied access or got an empty collection, or if the method has no arguments.
     *
     * <p><b>Copies.</b> Arrays, the JDK's collections and maps, and collections with a public {@code clone()} are
     * copied when they are kept and when they are served, with their type and order. That includes those inside an
     * {@code Optional}, a {@code ResponseEntity}, a future, a {@code Mono} or each other. Other objects are shared, so
     * do not modify them. A stale {@code ResponseEntity} sets no cookie.
     *
     * <p><b>Memory.</b> An expired value is freed within 10 seconds. All features together keep at most a tenth of the
     * maximum heap, keys included, and a larger value is not kept. At that bound, the feature that holds the most loses
     * its least recently used value. Sizes are estimated by reflection from a sample of the fields and elements, so
     * keys and values are also held by soft references.
     *
     * <p><b>Methods that cannot have stale values.</b> Start-up stops in these cases:
     *
     * <ul>
     *   <li>An argument has no {@code equals}, or is new in each request, as {@code HttpServletRequest} is. This also
     *       applies inside a collection, an {@code Optional} or a record. Set {@link #staleKey}.
     *   <li>The method fills a {@code Model}, {@code Writer} or {@code OutputStream}. Put {@code stale} on the method
     *       of another bean that loads the data.
     *   <li>The result can be read only once, as a {@code Flux}, {@code Stream} or {@code InputStreamResource} can,
     *       also inside a {@code ResponseEntity}. Return a {@code List}, or a {@code Mono} of one. If a declared type
     *       such as {@code Resource} hides this, the result is not kept and a warning is logged.
     * </ul>
     */
    String stale() default "";

    /**
     * Who may be served a stale value: the same {@code user}, the same {@code tenant}, or {@code everyone}. The default
     * is {@code user}. It requires {@link #stale}.
     */
    String staleScope() default "";

    /**
     * A SpEL expression over the arguments that identifies a stale value, such as {@code #query.text}. By default all
     * the arguments identify it, by {@code equals}. It requires {@link #stale}.
     *
     * <p>Arguments are compared as they were when the call began, so the method or its caller may change them
     * afterwards.
     */
    String staleKey() default "";

    /**
     * Whether the method changes data, and so is stopped in read-only mode. The default is false. Such a method cannot
     * have {@link #stale} or the {@link #EMPTY} fallback.
     */
    boolean writes() default false;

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
}
