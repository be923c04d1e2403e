/** Shows what guards do: meters, health details and log lines. */
@NullMarked
package dev.resilience.observe;

import org.jspecify.annotations.NullMarked;
