/** Guards for Mono and Flux. This is the only package of the API that needs Reactor. */
@NullMarked
package dev.resilience.core.reactor;

import org.jspecify.annotations.NullMarked;
