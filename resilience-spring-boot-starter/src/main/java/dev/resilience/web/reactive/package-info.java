/** WebFlux's side of requests and replies. */
@NullMarked
package dev.resilience.web.reactive;

import org.jspecify.annotations.NullMarked;
