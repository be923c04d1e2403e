/** Reports what guards do: meters, health details, log lines and span events. */
@NullMarked
package dev.resilience.internal.observe;

import org.jspecify.annotations.NullMarked;
