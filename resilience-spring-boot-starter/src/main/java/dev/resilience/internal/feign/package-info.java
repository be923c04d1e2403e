/**
 * Gives Feign's requests the same deadlines, headers, throttling and failure reports as RestClient's.
 *
 * <p>The redirects of a request that carries our headers are followed here, unless Feign's {@code follow-redirects} is
 * off, so that the headers reach only {@code propagate-to} hosts. Feign's default client cannot be stopped in a stalled
 * body, and can overrun by as long as the request had at its start.
 */
@NullMarked
package dev.resilience.internal.feign;

import org.jspecify.annotations.NullMarked;
