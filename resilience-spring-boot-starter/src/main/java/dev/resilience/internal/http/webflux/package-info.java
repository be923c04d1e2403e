/** Adapts WebFlux exchanges to the HTTP rule engine. */
@NullMarked
package dev.resilience.internal.http.webflux;

import org.jspecify.annotations.NullMarked;
