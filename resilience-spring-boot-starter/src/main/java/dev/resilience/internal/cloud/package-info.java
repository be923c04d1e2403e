/**
 * Spring Cloud's circuit breaker factories on our engine, and the clients and routes that use them.
 *
 * <p>Annotations on a Feign method apply outside its breaker, and inside its fallback. So their refusals and timeouts
 * reach that fallback, and a stale value comes before it. A guard that both the annotation and the breaker name applies
 * once.
 */
@NullMarked
package dev.resilience.internal.cloud;

import org.jspecify.annotations.NullMarked;
