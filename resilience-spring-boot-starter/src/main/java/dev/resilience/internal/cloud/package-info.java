/** Spring Cloud's circuit breaker factories on our engine, and the clients and routes that use them. */
@NullMarked
package dev.resilience.internal.cloud;

import org.jspecify.annotations.NullMarked;
