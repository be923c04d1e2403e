/** Spring Cloud Gateway's route filter {@code Resilience} and predicate {@code Canary}. */
@NullMarked
package dev.resilience.internal.http.gateway;

import org.jspecify.annotations.NullMarked;
