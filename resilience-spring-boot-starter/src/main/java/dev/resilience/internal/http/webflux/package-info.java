/** WebFlux's side of requests and replies. */
@NullMarked
package dev.resilience.internal.http.webflux;

import org.jspecify.annotations.NullMarked;
