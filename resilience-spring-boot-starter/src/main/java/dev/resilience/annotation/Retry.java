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
 *
 * <p>The setting {@code budget}, 10% by default, limits retries to a share of the calls of about the last 10 seconds.
 * Beyond that there is a reserve of 10 retries, which refills at one a second.
 *
 * <p>Business errors and refusals are never retried. Nor is a response whose {@code Resilience-Shed} header says that a
 * P1, P2 or P3 call was shed. The caller also gets the last failure if a guard refuses the next attempt, if the backoff
 * would pass the deadline, if an attempt that timed out is still running after the backoff, or if the thread is
 * interrupted. The interrupt flag stays set.
 *
 * <h2>Writes</h2>
 *
 * <p>Unless the retry is {@link #idempotent}, an attempt is not repeated once it may have written. The starter watches
 * every {@code DataSource} and R2DBC {@code ConnectionFactory} bean for this. An R2DBC factory of a final class, such
 * as {@code PostgresqlConnectionFactory}, must be declared as {@code ConnectionFactory}.
 *
 * <ul>
 *   <li>An attempt may have written if it sent a write in autocommit, or the commit of a transaction that held a write,
 *       even if no reply came.
 *   <li>It has not written if it rolled back, or if the database rejected the write or the commit, as in a deadlock.
 *       But a rejected R2DBC write in autocommit still prevents a retry.
 *   <li>A commit on another kind of store or broker counts as a write, if it went through a blocking transaction
 *       manager bean and was not read-only.
 * </ul>
 *
 * <p>Any statement that is not recognizably a plain query is a write. That includes {@code INSERT ... RETURNING}, a
 * procedure call, and a {@code SELECT} that calls a function other than the common built-in ones. So is
 * {@code unwrap()} on a connection or a statement, because later statements cannot be seen.
 *
 * <h2>Writes on other threads</h2>
 *
 * <p>Use one of the executors in the first item. Elsewhere, the starter cannot always tell which call a write belongs
 * to.
 *
 * <ul>
 *   <li>On a {@code ThreadPoolTaskExecutor} or {@code SimpleAsyncTaskExecutor} bean, on an executor with Spring's
 *       {@code ContextPropagatingTaskDecorator}, and on Reactor's threads with context propagation, a write counts for
 *       the call that started it.
 *   <li>An R2DBC write whose subscriber has no context, as after {@code toFuture()}, counts for every call that runs
 *       meanwhile and returns a future.
 *   <li>On a fork-join pool, as in a parallel stream, and on Reactor's threads without context propagation, it counts
 *       for every call that runs meanwhile.
 *   <li>On any other thread, it counts for every call that runs meanwhile and returns a future or a publisher, or fails
 *       with a {@code CompletionException} or {@code ExecutionException}, also as a cause. So a blocking method that
 *       waits for such a write and fails later <em>is</em> repeated.
 * </ul>
 *
 * <p>In the last two cases, a write inside a guarded method on that thread counts for that method alone.
 *
 * <h2>Inside a caller's transaction</h2>
 *
 * <p>A part of a transaction cannot be rolled back, so {@link #idempotent} has no effect here. An attempt is repeated
 * only in these cases, and never once the transaction is rollback-only:
 *
 * <ul>
 *   <li>The method suspends the transaction, with {@code REQUIRES_NEW} or {@code NOT_SUPPORTED}.
 *   <li>The method blocks, and did not use the transaction. It ran no statement in it, did not use its entity manager,
 *       got no managed entity as an argument, and registered no synchronization, as publishing a transactional event
 *       does. Only JDBC, JPA and MyBatis may take part in that transaction.
 * </ul>
 *
 * <p>Code that runs after the transaction has ended, such as a {@code @TransactionalEventListener}, is outside it.
 *
 * <h2>Arguments that can be read once</h2>
 *
 * <p>A call is not repeated if an argument is or contains a stream, reader, writer, channel, buffer or iterator, or if
 * the attempt removed elements from a collection argument. A publisher, an HTTP request with a body and a servlet
 * response also prevent a retry, unless it is {@link #idempotent}.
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
     *
     * <p>The actual wait is a random time between half of that and all of it. A {@code Retry-After} header in the error
     * of a {@code RestClient}, {@code RestTemplate} or {@code WebClient}, as seconds or as a date, is the minimum wait.
     * If it exceeds {@link #maxBackoff}, the call is not retried.
     */
    String backoff() default "";

    /** The maximum wait between attempts, at least {@link #backoff}. The default is {@code 5s}. */
    String maxBackoff() default "";

    /** Whether an attempt may be repeated even though it may have written to a database. The default is false. */
    boolean idempotent() default false;

    /**
     * The only exception types to retry. Causes match too. By default every failure is retried. The restrictions of
     * {@link #failOn} apply here too.
     *
     * <p>With this attribute, a failed result is retried only if the retry also has {@link #failWhen}.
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
