/** Guards for methods that return a Mono or a Flux. It is loaded only where Reactor is present. */
@NullMarked
package dev.resilience.reactive;

import org.jspecify.annotations.NullMarked;
