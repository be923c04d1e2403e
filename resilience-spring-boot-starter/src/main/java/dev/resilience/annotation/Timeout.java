package dev.resilience.annotation;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Limits the duration of each attempt. By default a blocking method stays on the caller's thread, and is interrupted
 * when its time is up. The settings are under {@code resilience.timeouts.<name>}.
 *
 * <p>The caller gets a {@link dev.resilience.core.DeadlineExceededException}. The time starts when the method is
 * entered, after any wait for its own permits or for a backoff. Work inside the method inherits the
 * {@linkplain dev.resilience.core.Deadline deadline}. A {@code Mono} is cancelled, and so is a {@code Flux} that has no
 * first element yet. The work behind a future keeps running. With the setting {@code mode: shadow}, calls that take too
 * long are only counted.
 *
 * <h2>Interrupts</h2>
 *
 * <p>An interrupt closes any {@code FileChannel} or {@code SocketChannel} that its thread uses, for all users of that
 * channel. So the starter interrupts only when it must, on platform and virtual threads alike. It clears its interrupt
 * before the call returns.
 *
 * <ul>
 *   <li>A thread is interrupted at once if it sleeps, or waits for a future, queue, condition, semaphore, selector or
 *       socket channel, or in {@code lockInterruptibly()}.
 *   <li>A thread that runs, does file I/O, or waits for a monitor or in {@code lock()} is interrupted when it next
 *       waits, or after 100 ms. It is checked at least every 8 ms, so a shorter wait may be missed.
 *   <li>A virtual thread that reads a {@code java.net.Socket} is interrupted at once, which closes that socket. On a
 *       platform thread, the read ignores the interrupt: use {@link #detach}.
 *   <li>A thread is not interrupted while it is inside a JDBC driver, or writes the start of a servlet response.
 * </ul>
 *
 * <p>A shared channel can still be closed if the thread uses it with its interrupt flag set. That happens if the thread
 * still runs after the 100 ms, if its wait ended just as the interrupt was sent, if the wait ignores interrupts as
 * {@code CompletableFuture.join()} does, or if the code catches {@code InterruptedException} and sets the flag again.
 * Also, Reactor interrupts cancelled work on {@code boundedElastic} without any delay, and Spring MVC does so for a
 * {@code Callable} handler.
 *
 * <h2>{@code @Async} methods</h2>
 *
 * <p>The guards run on the executor's thread, so time in its queue does not count. If the method has not returned 10 ms
 * after the deadline, the caller's future gets the timeout or the fallback without it. The method cannot commit late,
 * and keeps its thread and its bulkhead slot until it returns. The same applies to a later attempt of any method that
 * returns a future.
 *
 * <p>Such a result does not pass through the aspects outside the guards. So under {@code @PostAuthorize},
 * {@code @PostFilter} or {@code @AuthorizeReturnObject}, a fallback or stale value waits for the method instead, and is
 * checked.
 *
 * <p>Cancelling the caller's future ends the call's waits and retries, and a call that is still queued never runs. A
 * running attempt is not interrupted.
 *
 * <h2>JDBC</h2>
 *
 * <p>After the deadline, no statement starts, no further row is read, and a transaction that reaches its commit is
 * rolled back. A running statement is cancelled. If the database does not answer, the connection is aborted 1 second
 * after the deadline, and is never used again. A rollback on an aborted connection does nothing and throws nothing.
 * Until the server notices, the transaction keeps its locks, and a statement that no cancel reached keeps running.
 *
 * <p>A commit that starts in time is allowed to finish, and its after-commit callbacks run with no deadline. After a
 * commit or a write in autocommit, a detached or asynchronous caller waits up to 1 second for the method's result. A
 * method that blocks on another thread's future does not wait, and gets
 * {@link dev.resilience.core.OutcomeUnknownException} if that thread's write is still in progress.
 *
 * <p>A pool keeps its type and its metrics, but a data source of a final class can be injected only by its interfaces.
 * The wait for a free connection always ends at the deadline. Opening and validating a connection also end there for a
 * HikariCP or Druid pool that is a bean, or is the target of an {@code AbstractRoutingDataSource} or dynamic-datasource
 * bean. They last as long as the pool allows in these cases:
 *
 * <ul>
 *   <li>The pool or the routing data source overrides {@code getConnection}, or Druid has a filter of your own. Such
 *       code may read a tenant from its thread, so no other thread can borrow for it.
 *   <li>The pool is not a bean, and is used under {@code @DSTransactional} or inside another wrapper, such as a lazy
 *       data source.
 *   <li>The pool is of another kind.
 * </ul>
 *
 * <p>LOBs, streams and the results of {@code unwrap()} are the driver's own objects. A call on one of them is not
 * cancelled, but its connection is aborted after 1 second. The deadline does not cover:
 *
 * <ul>
 *   <li>such an object that was obtained before the timeout began, until the connection's next statement;
 *   <li>a result set that was opened outside any guard, if its statement has no fetch size;
 *   <li>the queries that a driver runs for {@code ResultSetMetaData} or an {@code Array}.
 * </ul>
 *
 * <h2>R2DBC</h2>
 *
 * <p>At the deadline, the caller returns at once unless a write is in progress, and the connection's work is stopped:
 *
 * <ul>
 *   <li>On PostgreSQL, a running statement is cancelled in the server, and the connection stays usable. A caller's
 *       transaction can then only roll back.
 *   <li>With other drivers, or if the server does not answer, the connection is closed unless the statement ends within
 *       1 second. The server may still finish it.
 *   <li>During a begin, a rollback or a read-only commit, the connection is closed at once if the timeout cancels its
 *       subscriber, and otherwise after 1 second.
 *   <li>A write or its commit does not start. A query or a rollback that has yet to start gets 1 second.
 *   <li>For a running write in autocommit, the caller waits up to 1 second for its result or its cancellation. For a
 *       write's commit, it waits until {@code resilience.database.commit-wait} after the deadline. With no answer, it
 *       gets {@code OutcomeUnknownException}.
 * </ul>
 *
 * <p>A blocking method that waits in {@code block()} is interrupted at the deadline. It gets
 * {@code OutcomeUnknownException} if such a write or commit is in progress.
 *
 * <h2>HTTP clients</h2>
 *
 * <p>A {@code RestClient}, {@code RestTemplate} or {@code WebClient} from a builder bean, an HTTP interface client and
 * a Feign client stop at the deadline and close the connection, even in a stalled response body. This is tested with
 * the JDK's client, Apache's, Reactor Netty and {@code HttpURLConnection}. In a stalled body, the last can overrun by
 * as much time as the request had at its start. The deadline does not cover:
 *
 * <ul>
 *   <li>a client that no builder bean made, such as {@code RestClient.create()} or {@code new RestTemplate()};
 *   <li>a request factory that is set on a client after it is built;
 *   <li>Apache's client or {@code HttpURLConnection} inside a request wrapper of your own that does not extend
 *       {@code HttpRequestWrapper}.
 * </ul>
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface Timeout {
    /**
     * The name of the guard. Methods that use the same name share its state and settings. The default is the class and
     * method name in kebab case, such as {@code order-service-place}.
     */
    String name() default "";

    /** An alias for {@link #duration}. */
    @AliasFor("duration")
    String value() default "";

    /**
     * How long each attempt may take, such as {@code 500ms}. It must be above 0, and has no default: set it here or in
     * the settings.
     */
    @AliasFor("value")
    String duration() default "";

    /**
     * Whether a blocking method runs on another thread, so that its caller returns on time even if the method ignores
     * interrupts. The default is false. The setting {@code max-detached}, 200 by default, limits how many such calls
     * run at once.
     *
     * <p>The thread is a virtual one from Java 21, and has the caller's MDC, security context and trace. Your own
     * {@code ThreadLocal} follows only if it is registered with Micrometer's {@code ContextRegistry}. At the deadline
     * the work is interrupted. It cannot commit late, and counts against {@code max-detached} until it ends. A call
     * beyond that limit gets {@link dev.resilience.core.BulkheadFullException}. A caller that is interrupted still
     * waits for the result or the deadline, and keeps its interrupt flag.
     *
     * <p>A detached call inside a transaction throws {@link IllegalStateException}, but the method itself can be
     * {@code @Transactional}. On a method that returns a future or a publisher, this attribute stops start-up.
     */
    boolean detach() default false;

    /**
     * The method's fallback, written as for {@link Degradable#fallback}. It serves for any failure or refusal of the
     * method, whichever guard causes it, and adds no priority and no switch. A method has at most one. By default there
     * is none.
     */
    String fallback() default "";
}
