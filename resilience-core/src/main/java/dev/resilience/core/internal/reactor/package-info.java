/** The driver for Mono and Flux. */
@NullMarked
package dev.resilience.core.internal.reactor;

import org.jspecify.annotations.NullMarked;
