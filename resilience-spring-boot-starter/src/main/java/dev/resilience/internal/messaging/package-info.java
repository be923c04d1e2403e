/**
 * Keeps guards from making a message listener lose a message or spin on it. Start at {@code Delivery}. The rules for
 * users are in docs/messaging.md, and these cover the rarer cases:
 *
 * <ul>
 *   <li>After a write, a failed probe repeats only the probed call, if that wrote nothing and is in no transaction.
 *   <li>In a Kafka container with a transaction manager, a failed probe or a long wait rolls the transaction back. The
 *       record is delivered again, and the {@code AfterRollbackProcessor} does not count it.
 *   <li>With Kafka's auto-commit, a waiting consumer seeks back and polls from its container, unless it has written.
 *   <li>RabbitMQ delivers a message again if its listener has written and its wait outlasts {@code consumer_timeout}.
 *   <li>An {@code @Async void} listener waits in its executor, and its consumer hands over no more messages meanwhile.
 *       A refusal that no wait can end goes to the {@code AsyncUncaughtExceptionHandler}.
 * </ul>
 */
@NullMarked
package dev.resilience.internal.messaging;

import org.jspecify.annotations.NullMarked;
