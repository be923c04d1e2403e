/** Shows what guards do: meters, health details and log lines. */
@NullMarked
package dev.resilience.internal.observe;

import org.jspecify.annotations.NullMarked;
