package dev.resilience.core;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The time by which the current work must end. It can be read from any thread.
 *
 * <p>A timeout starts a deadline, and all work inside it inherits that. A nested timeout gets the smaller of its own
 * time and the time that is left. The first time that an outer timeout shortens an inner one, a warning names both,
 * unless a remote caller set the outer one. No wait for a permit or a backoff goes beyond the deadline.
 *
 * <p>Under Spring Boot, the deadline follows the work to other threads:
 *
 * <ul>
 *   <li>Guarded {@code Mono} and {@code Flux} methods and {@code WebClient} read it from the subscriber's context. A
 *       guarded coroutine and its children have it on any dispatcher.
 *   <li>Other code in Reactor's operators has it with {@code spring.reactor.context-propagation=auto}. The starter
 *       turns that on if a timeout or a retry can meet JDBC under Reactor, or R2DBC while a guarded method returns no
 *       publisher.
 *   <li>A task on one of Boot's executors has it until the call that started the task ends in time. From then on the
 *       task has no deadline. An {@code @Async void} method never has it, because nobody can wait for it.
 *   <li>A task on your own executor has it if the executor uses Spring's {@code ContextPropagatingTaskDecorator}. On
 *       Boot 3.5, your own {@code TaskDecorator} bean must include that decorator too.
 * </ul>
 */
public interface Deadline {
    /** The earliest deadline of the guarded calls that this thread is in or works for. Empty if there is none. */
    static Optional<Deadline> current() {
        return Providers.INSTANCE.currentDeadline();
    }

    /** The time left, and zero once it has passed. */
    default Duration remaining() {
        return Duration.ofNanos(remainingNanos());
    }

    /** As {@link #remaining}, in nanoseconds. */
    long remainingNanos();

    /** Whether the deadline has passed. */
    default boolean isExpired() {
        return remainingNanos() == 0;
    }

    /** Creates, but does not throw, the exception that reports this deadline as passed. The cause may be null. */
    DeadlineExceededException exceeded(@Nullable Throwable cause);
}
