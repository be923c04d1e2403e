/**
 * Keeps guards from making a message listener lose a message, or receive it again in a tight loop. Start at
 * {@code Delivery}. The main rules are in docs/messaging.md. These are the rules for rarer cases:
 *
 * <ul>
 *   <li>If the listener has written, a failed probe repeats only the probed call, and only if that call wrote nothing
 *       and is not in a transaction.
 *   <li>In a Kafka container with a transaction manager, a failed probe or a long wait rolls the transaction back. The
 *       record is delivered again, and the {@code AfterRollbackProcessor} does not count it.
 *   <li>With Kafka's auto-commit, a waiting consumer seeks back to its record and lets the container poll, unless the
 *       listener has written.
 *   <li>RabbitMQ delivers a message again if its listener has written and then waits longer than
 *       {@code consumer_timeout}.
 *   <li>An {@code @Async void} listener waits in its executor, and its consumer submits no more messages meanwhile. If
 *       waiting cannot help, the refusal goes to the {@code AsyncUncaughtExceptionHandler}.
 * </ul>
 */
@NullMarked
package dev.resilience.internal.messaging;

import org.jspecify.annotations.NullMarked;
