/** The actuator endpoints. */
@NullMarked
package dev.resilience.actuator;

import org.jspecify.annotations.NullMarked;
