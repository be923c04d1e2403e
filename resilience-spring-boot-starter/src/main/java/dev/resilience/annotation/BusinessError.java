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
 *
 * <h2>Business errors that need no annotation</h2>
 *
 * <ul>
 *   <li>The types in a method's {@code ignore}, and in the setting {@code resilience.business-errors}.
 *   <li>Validation exceptions, and Spring Security's authentication and authorization exceptions.
 *   <li>An exception with a 4xx status, except a 401, 403, 408 or 429 from a dependency.
 *   <li>An exception whose nearest {@code @ExceptionHandler} has a 4xx {@code @ResponseStatus}. A handler for
 *       {@code Throwable}, {@code Exception} or {@code RuntimeException} does not count. A handler in one controller
 *       counts for the whole application.
 *   <li>{@code DataIntegrityViolationException}, and its untranslated equivalents from JDBC, JPA, MyBatis and R2DBC
 *       (SQLSTATE classes 22 and 23).
 *   <li>{@code EmptyResultDataAccessException}, {@code EntityNotFoundException}, {@code NoResultException}, and the
 *       {@code NoSuchElementException} of an empty {@code Optional} or of Reactor's {@code single()}.
 *   <li>gRPC's {@code INVALID_ARGUMENT}, {@code NOT_FOUND}, {@code ALREADY_EXISTS}, {@code FAILED_PRECONDITION} and
 *       {@code OUT_OF_RANGE}.
 * </ul>
 *
 * <p>A method's {@code failOn} and {@code retryOn}, and an {@link dev.resilience.core.OutcomeClassifier}, override all
 * of these except {@code ignore}. {@code Throwable}, {@code Exception} or {@code RuntimeException} overrides nothing in
 * {@code retryOn}, but everything in {@code failOn}, even "access denied".
 *
 * <h2>Clients that disconnect</h2>
 *
 * <p>A client that disconnects cancels the call, which then gets no retry or fallback, and no breaker counts it. The
 * starter recognizes this by gRPC's {@code CANCELLED}, and by the exception types of Tomcat, Jetty and Reactor Netty,
 * also as causes. A dependency's "broken pipe" or "connection reset" is a failure.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface BusinessError {}
