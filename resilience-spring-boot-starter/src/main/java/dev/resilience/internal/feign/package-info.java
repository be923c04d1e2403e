/**
 * Gives Feign's requests what those of RestClient have: deadlines, headers, throttling and reports of failure.
 *
 * <p>The redirects of a request that carries our headers are followed here, unless Feign's {@code follow-redirects} is
 * off, so that the headers reach only {@code propagate-to} hosts. Feign's default client cannot be stopped in a stalled
 * body, and can overrun by as long as the request had at its start.
 */
@NullMarked
package dev.resilience.internal.feign;

import org.jspecify.annotations.NullMarked;
